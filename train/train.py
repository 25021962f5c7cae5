"""``navmind train`` as a script, which is what torchrun starts."""

import sys

from navmind.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
