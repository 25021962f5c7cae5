"""``navmind generate`` as a script, for launchers that want a file."""

import sys

from navmind.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["generate", *sys.argv[1:]]))
