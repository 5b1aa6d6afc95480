"""What the listeners of pytest and unittest share."""

import os
import re

HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def restore_environment(taken):
    """The tests get the environment that the user gave, so a runner that they start is not read. `taken` gets ours."""
    with open(os.path.join(HOME, "added"), encoding="utf-8") as lines:
        for name, added in (line.rstrip("\n").split("=", 1) for line in lines):
            value = os.environ.get(name, "")
            if added in value:
                taken.setdefault(name, value)
                os.environ[name] = re.sub("[ :;]{0}|{0}[ :;]?".format(re.escape(added)), "", value)
                if not os.environ[name]:
                    del os.environ[name]
    return taken
