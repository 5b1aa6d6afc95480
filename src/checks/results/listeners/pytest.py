"""A pytest plugin that only watches. The records are described in ../listeners.ts."""

import json
import os
import re
import sys
import time

import pytest

from ralph_hooks_environment import HOME, restore_environment

LONGEST_ERROR = 20000


def error_of(report):
    """The cause, then the frames from the innermost out."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        text = str(report.longrepr)
        causes = [line[1:] for line in text.splitlines() if line.startswith("E  ")]
        places = re.findall(r"^(\S.*\.py:\d+)", text, re.M)
        cause = "\n".join(causes) or text
    else:
        entries = getattr(report.longrepr.reprtraceback, "reprentries", [])
        frames = [getattr(entry, "reprfileloc", None) for entry in entries] + [crash]
        places = ["%s:%s" % (frame.path, frame.lineno) for frame in frames if frame]
        cause = crash.message
    return "\n".join([cause[:LONGEST_ERROR]] + ["    at " + place for place in reversed(places)])


class Listener:
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        # Tests may replace these, or the file system, with fakes.
        self.encode = json.JSONEncoder().encode
        path = os.path.join(HOME, "%d-%d.jsonl" % (time.time() * 1000, os.getpid()))
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.write = os.write
        self.unwritten = []
        self.running = {}
        self.count = 0
        self.record(runner="pytest", folder=os.getcwd())

    def record(self, **entry):
        self.unwritten.append(self.encode(entry) + "\n")
        if entry.get("status") in ("passed", "skipped") and len(self.unwritten) < 1000:
            return
        try:
            self.write(self.file, "".join(self.unwritten).encode())
        except OSError:
            pass
        self.unwritten = []

    def finish(self, nodeid):
        path, _, name = nodeid.partition("::")
        titles, bracket, parameters = name.partition("[")
        self.count += 1
        name = titles.replace("::", " > ") + bracket + parameters
        self.record(file=self.root + "/" + path, name=name or path, **self.running.pop(nodeid))

    def pytest_runtest_logreport(self, report):
        # A plugin that retries gives the attempt an outcome of its own, such as "rerun". Only the last one counts.
        if report.outcome not in ("passed", "failed", "skipped"):
            self.running.pop(report.nodeid, None)
            return
        if report.when == "teardown" and report.nodeid not in self.running:
            return
        result = self.running.setdefault(report.nodeid, {"status": "passed"})
        is_subtest = hasattr(report, "context")
        if report.failed and result["status"] != "failed":
            result.update(status="failed", error=error_of(report))
        elif report.skipped and result["status"] == "passed" and not is_subtest:
            result["status"] = "skipped"
        if report.when == "teardown":
            self.finish(report.nodeid)

    def pytest_collectreport(self, report):
        if not report.passed:
            path = self.root + "/" + report.nodeid.partition("::")[0]
            self.record(file=path, status=report.outcome, wholeFile=True, error=error_of(report))

    def pytest_sessionfinish(self, session, exitstatus):
        for nodeid in [nodeid for nodeid, result in self.running.items() if result["status"] == "failed"]:
            self.finish(nodeid)
        if self.count < session.testscollected or (exitstatus == 2 and not self.count):
            self.record(partial="pytest stopped before its last test")
        if exitstatus == 3:
            self.record(otherFailure="pytest had an internal error")
        if exitstatus == 5 and os.path.exists(os.path.join(HOME, "lacks-tests")):
            session.exitstatus = exitstatus = 0
        self.record(exitCode=int(exitstatus))


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config):
    listener = None
    try:
        taken = restore_environment({})
        sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
        early_config.add_cleanup(lambda: os.environ.update(taken))
        # A worker of pytest-xdist loads us too, but its controller reports for it.
        if "PYTHONPATH" in taken:
            listener = Listener(early_config)
            early_config.pluginmanager.register(listener)
    except OSError:
        pass
    outcome = yield
    failure = outcome.excinfo and outcome.excinfo[1]
    if listener and hasattr(failure, "path"):
        listener.record(file=str(failure.path), status="failed", wholeFile=True, error=str(failure))
        listener.record(partial="pytest stops when a conftest.py does not load", exitCode=4)
