"""A network namespace with nothing but loopback: the only place where tests run a browser."""

import os
import subprocess
import sys
from pathlib import Path

_LOOPBACK_UP = ("sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh")


def confined(*command):
    """`command`, as one that runs in a new namespace."""
    if os.geteuid() == 0:
        return ["unshare", "--net", *_LOOPBACK_UP, *command]
    # Only root may bring loopback up, so the user plays root for that step alone.
    as_before = ("unshare", f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}")
    return ["unshare", "--map-root-user", "--net", *_LOOPBACK_UP, *as_before, *command]


def why_not_possible():
    if sys.platform != "linux":
        return "only Linux has network namespaces"
    try:
        result = subprocess.run(confined("true"), capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return f"no network namespace: {result.stderr.strip()}" if result.returncode else ""


def is_inside():
    """Whether no route leads anywhere but to loopback."""
    if sys.platform != "linux":
        return False
    ipv4 = Path("/proc/net/route").read_text().splitlines()[1:]
    ipv6 = Path("/proc/net/ipv6_route")
    devices = {line.split()[0] for line in ipv4}
    if ipv6.exists():
        devices |= {line.split()[-1] for line in ipv6.read_text().splitlines()}
    return devices <= {"lo"}
