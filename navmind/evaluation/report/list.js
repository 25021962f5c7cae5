// The list of episodes. Only the rows in sight exist, so its cost does not grow with the split.

const ROW_PX = 74;

class EpisodeList {
  constructor(element, onChoose, describe) {
    this.element = element;
    this.onChoose = onChoose;
    this.describe = describe;
    this.rows = [];
    this.chosen = null;
    element.style.setProperty("--row", `${ROW_PX}px`);
    element.addEventListener("scroll", () => this.draw(), { passive: true });
    element.addEventListener("keydown", (event) => {
      const page = Math.floor(element.clientHeight / ROW_PX);
      const by = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key];
      if (!by) return;
      event.preventDefault();
      this.move(by, event);
    });
    new ResizeObserver(() => this.draw()).observe(element);
  }

  show(rows, chosen) {
    [this.rows, this.chosen] = [rows, chosen];
    const { element } = this;
    element.firstElementChild.style.height = `${rows.length * ROW_PX}px`;
    const top = Math.max(rows.indexOf(chosen), 0) * ROW_PX;
    element.scrollTop = clamp(element.scrollTop, top + ROW_PX - element.clientHeight, top);
    this.draw();
  }

  move(by, key) {
    const row = this.rows[clamp(this.rows.indexOf(this.chosen) + by, 0, this.rows.length - 1)];
    if (row) this.onChoose(row, key.repeat);
  }

  draw() {
    const { element } = this;
    const first = Math.max(Math.floor(element.scrollTop / ROW_PX) - 4, 0);
    const inSight = this.rows.slice(first, first + Math.ceil(element.clientHeight / ROW_PX) + 9);
    element.firstElementChild.replaceChildren(...inSight.map((row, index) => this.option(row, first + index)));
    if (inSight.includes(this.chosen)) element.setAttribute("aria-activedescendant", "chosen");
    else element.removeAttribute("aria-activedescendant");
  }

  option(row, index) {
    const chosen = row === this.chosen;
    const option = html(
      "div",
      {
        role: "option",
        id: chosen && "chosen",
        "aria-selected": String(chosen),
        "aria-posinset": index + 1,
        "aria-setsize": this.rows.length,
        "data-episode": row.id,
        title: row.query,
        onclick: () => this.onChoose(row),
      },
      html("span", { class: "query" }, row.query),
      html("span", { class: `badge ${row.outcome}` }, row.cause ?? OUTCOMES[row.outcome]),
      html("small", {}, this.describe(row), row.outcome === "lenient" && " · lenient"),
    );
    option.style.top = `${index * ROW_PX}px`;
    return option;
  }
}
