"""What differs between operating systems: one module for each, behind the interface `System`.

The first worker is started through this package before anything else is imported, so its modules import the
rest of clinfo-py only inside the methods that need it.
"""

import sys

from .interface import System

if sys.platform == "win32":
    from .windows import Windows as ThisSystem
elif sys.platform == "darwin":
    from .macos import MacOS as ThisSystem
else:
    from .linux import Linux as ThisSystem

system: System = ThisSystem()
