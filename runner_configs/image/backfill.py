"""What the Flex Template's launcher runs. Its parameters arrive as `--name=value`."""

import sys

from pipelines.cli import main

if __name__ == "__main__":
    sys.exit(main(["backfill", "--runner-config=dataflow", *sys.argv[1:]]))
