"""Serves bench's requests for the Python scripts in this folder.

A script's function takes its arguments by name, does the set-up, and returns
(run, answer) or (run, answer, reset). Only run() is timed. reset() is called
before each run, and answer(what run returned) gives the numbers to check.
"""

import gc
import importlib
import json
import os
import platform
import sys
import time
import traceback
from importlib.metadata import version

import numpy as np
import threadpoolctl


class Job:
    def __init__(self, run, answer, reset=lambda: None):
        self.run, self.answer, self.reset = run, answer, reset
        self.result = None
        self.threads = None  # the libraries' default
        self.turns = 0

    def once(self):
        self.result = None  # freeing the last result is not part of the call
        self.reset()
        start = time.perf_counter()
        self.result = self.run()
        return time.perf_counter() - start

    def repeat(self, reps, threads):
        with self.libraries.limit(limits=threads):
            return [self.once() for _ in range(reps)]

    def time(self, reps):
        self.turns += 1
        if self.turns == 1:
            self.first = self.once()
            return [self.first]
        if self.turns == 2:
            self.libraries = threadpoolctl.ThreadpoolController()  # the first run may have loaded more
            # A short job may be faster on one thread, and then gets just one.
            if self.first < 1 and np.median(self.repeat(3, 1)) < np.median(self.repeat(3, None)):
                self.threads = 1
        return self.repeat(reps, self.threads)


def versions():
    parts = [f"Python {platform.python_version()}"]
    parts += [f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "statsmodels", "pandas")]
    for lib in threadpoolctl.threadpool_info():
        if lib["user_api"] == "blas":
            core = f" {lib['architecture']}" if "architecture" in lib else ""
            parts.append(f"{lib['internal_api']} {lib['version']}{core} on {lib['num_threads']} threads")
    return ", ".join(parts)


def serve(request, jobs):
    job = jobs.get(request.get("job"))
    match request["op"]:
        case "versions":
            return {"versions": versions()}
        case "prepare":
            args = request.get("args", {})
            for name, array in request.get("arrays", {}).items():
                args[name] = np.fromfile(array["path"]).reshape(array["shape"])
            function = getattr(importlib.import_module(request["script"]), request["func"])
            jobs[request["job"]] = Job(*function(**args))
        case "time":
            return {"seconds": job.time(request["reps"])}
        case "answer":
            np.asarray(job.answer(job.result), dtype=np.float64).tofile(request["path"])
        case "drop":
            del jobs[request["job"]], job
            gc.collect()
    return {}


def main():
    jobs = {}
    replies = os.fdopen(3, "w")
    for line in sys.stdin:
        try:
            reply = serve(json.loads(line), jobs)
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), file=replies, flush=True)


main()
