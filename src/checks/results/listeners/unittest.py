"""Watches unittest's text runner, which Django uses too. The records are described in ../listeners.ts."""

import contextlib
import functools
import os
import re
import sys
import time
import traceback
import unittest

from ralph_hooks_environment import HOME, restore_environment

FOLDER = os.getcwd()
LONGEST_ERROR = 20000
# The outermost module that was loading, or else the one with a syntax error.
LOADING_FILE = r'(?m)^  File "(?!<|.*unittest.__main__)(.+)", line \d+(?:, in <module>)?$'

# What was taken out of the environment for the run that is under way.
taken = {}
records = None


def record(*entries):
    with contextlib.suppress(Exception), open(records, "a") as file:
        import json

        file.writelines(json.dumps({k: v for k, v in it.items() if v is not None}) + "\n" for it in entries)


def start():
    global records
    records = os.path.join(HOME, "%d-%d.jsonl" % (time.time() * 1000, os.getpid()))
    record({"runner": "unittest", "folder": FOLDER})


@contextlib.contextmanager
def user_environment():
    with contextlib.suppress(OSError):
        restore_environment(taken)
    try:
        yield
    finally:
        os.environ.update(taken)
        taken.clear()


def is_outermost():
    """A listener that is at work, ours or pytest's, has taken us out of the environment."""
    return HOME in os.environ.get("PYTHONPATH", "") and "PYTEST_CURRENT_TEST" not in os.environ


def error_of(text):
    """The cause, then the frames from the innermost out."""
    last = text.rpartition("Traceback (most recent call last):\n")[2]
    stack = re.match(r"(?:  .*\n)*", last).group()
    frames = re.findall(r'(?m)^  File "(.+)", line (\d+)', stack)
    return "\n".join([last[len(stack) :][:LONGEST_ERROR]] + ["    at %s:%s" % it for it in reversed(frames)])


def file_of(module):
    if module in sys.modules:
        return getattr(sys.modules[module], "__file__", None)
    paths = (os.path.join(folder, *module.split(".")) + end for folder in sys.path for end in (".py", "/__init__.py"))
    return next(filter(os.path.isfile, paths), None)


def load_failure(text):
    file = next(iter(re.findall(LOADING_FILE, text)), None)
    return {"file": file, "wholeFile": True, "status": "failed", "error": error_of(text)}


def identify(test):
    kind = type(test)
    if hasattr(test, "_dt_test"):
        return {"file": test._dt_test.filename, "name": test.id()}
    if kind.__module__ == "unittest.loader":
        return {"file": file_of(test._testMethodName), "wholeFile": True}
    if kind.__name__ == "_ErrorHolder":
        hook, scope = test.id().rstrip(")").split(" (", 1)
        return {"file": file_of(scope if hook.endswith("Module") else scope.rpartition(".")[0]), "wholeFile": True}
    name = test.id().replace("%s.%s." % (kind.__module__, kind.__qualname__), kind.__qualname__ + " > ", 1)
    return {"file": file_of(kind.__module__), "name": name}


def entries_of(result, passed):
    """One for each test. As under pytest, a subtest counts for its test, and an expected failure is a skip."""
    entries = dict(passed)

    def add(test, status, error=None):
        if type(test).__name__ == "_SubTest":
            error = error and "%s %s" % (test._subDescription(), error)
            test, status = test.test_case, "passed" if status == "skipped" else status
        if entries.get(test.id(), {}).get("status") != "failed":
            entries[test.id()] = dict(identify(test), status=status, error=error)

    for test, *_ in result.skipped + result.expectedFailures:
        add(test, "skipped")
    for test in result.unexpectedSuccesses:
        add(test, "failed", "It was expected to fail, and passed.")
    for test, text, *_ in result.errors + result.failures:
        if type(test).__name__ == "_FailedTest":
            entries[len(entries)] = load_failure(text)
        else:
            add(test, "failed", error_of(text))
    return entries.values()


def run_and_record(suite, result):
    passed = {}
    add_success = result.addSuccess

    def note_success(test):
        with contextlib.suppress(Exception):
            passed[test.id()] = dict(identify(test), status="passed")
        return add_success(test)

    result.addSuccess = note_success
    start()
    ending = {}
    try:
        suite(result)
        ending = {"exitCode": 0, "partial": "unittest stopped at a failure" if result.shouldStop else None}
    finally:
        with contextlib.suppress(Exception):
            del result.addSuccess
            record(*entries_of(result, passed), ending)


def record_crash(error):
    """A module that is named, or run as a script, ends the run when it does not load."""
    failure = load_failure("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    if failure["file"] and not records:
        start()
        record(failure, {"partial": "unittest stops when a file does not load", "exitCode": 1})


def record_script_crash():
    with open(sys.argv[0], "rb") as script:
        if is_outermost() and b"unittest.main(" in script.read():
            record_crash(sys.last_value)


def listen():
    init, run = unittest.TestProgram.__init__, unittest.TextTestRunner.run
    is_awaiting_run = False

    @functools.wraps(init)
    def watched_init(*args, **options):
        nonlocal is_awaiting_run
        if not is_outermost():
            return init(*args, **options)
        with user_environment():
            is_awaiting_run = True
            try:
                init(*args, **options)
            except Exception as error:
                record_crash(error)
                raise
            finally:
                is_awaiting_run = False

    @functools.wraps(run)
    def watched_run(self, test):
        nonlocal is_awaiting_run
        if not is_awaiting_run and not is_outermost():
            return run(self, test)
        scope = contextlib.nullcontext() if is_awaiting_run else user_environment()
        is_awaiting_run = False
        with scope:
            return run(self, functools.partial(run_and_record, test))

    unittest.TestProgram.__init__, unittest.TextTestRunner.run = watched_init, watched_run
