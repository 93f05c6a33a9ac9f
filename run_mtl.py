"""accelerate launch run_mtl.py --task smi: the same as gbm-mtl train --task smi."""

import sys

from gbm_mtl_commands.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
