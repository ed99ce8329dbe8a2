"""Faults that documents set off in the test stack's workers, which have this folder on PYTHONPATH.

`@raise@` raises an error that quotes the text, `@crash@` kills the process, and `@hold-NAME@` waits for as
long as the home has a file `hold-NAME`, in which it notes its process id. A file `cured` ends the first two.
"""

import os
import re
import signal
import sys
import time
from pathlib import Path


def plant():
    from icd_model.pipeline.predictor import Predictor

    home, code = Path(os.environ["ICDFLOW_HOME"]), Predictor.code

    def faulty(self, documents, *args, **kwargs):
        for document in documents:
            for fault in re.findall(r"@([\w-]+)@", document.text):
                if fault.startswith("hold-"):
                    hold(home / fault)
                elif not (home / "cured").exists():
                    if fault == "crash":
                        os.kill(os.getpid(), signal.SIGKILL)
                    raise ValueError(document.text)
        return code(self, documents, *args, **kwargs)

    Predictor.code = faulty


def hold(gate):
    try:
        descriptor = os.open(gate, os.O_WRONLY | os.O_APPEND)
    except FileNotFoundError:
        return
    os.write(descriptor, b"%d\n" % os.getpid())
    os.close(descriptor)
    while gate.exists():
        time.sleep(0.05)


if "icd_app" in sys.orig_argv and "worker" in sys.orig_argv:
    plant()
