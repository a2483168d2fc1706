"""Hosts on a private network, made of network namespaces that reach nothing else."""

import contextlib
import shutil
import subprocess

import pytest

from support import PATIENCE, running

INTERFACE = "lan"


class Host:
    """The namespaces of a process that only waits."""

    def __init__(self, holder, address=None):
        self.pid, self.address = str(holder.pid), address
        self.prefix = ["nsenter", "--target", self.pid, "--user", "--net", "--preserve-credentials"]

    def ip(self, *commands):
        subprocess.run(
            [*self.prefix, "ip", "-batch", "-"],
            input="\n".join(commands) + "\n",
            text=True,
            check=True,
            capture_output=True,
            timeout=PATIENCE,
        )


@contextlib.contextmanager
def network(count):
    """Gives hosts that are joined by a bridge, or skips where this user may not make them."""
    if missing := [each for each in ("unshare", "nsenter", "ip") if not shutil.which(each)]:
        pytest.skip(f"needs the program {missing[0]} for network namespaces")
    with contextlib.ExitStack() as holders:

        def hold(*command):
            holder = holders.enter_context(
                running(*command, "--net", "sh", "-c", "echo && exec cat")
            )
            if not holder.stdout.readline():
                pytest.skip(f"may not make network namespaces: {holder.stderr.read().strip()}")
            return holder

        switch = Host(hold("unshare", "--user", "--map-root-user"))
        hosts = [Host(hold(*switch.prefix, "unshare"), f"10.0.0.{n + 1}") for n in range(count)]
        try:
            switch.ip("link add switch type bridge", "link set switch up")
            for number, host in enumerate(hosts):
                switch.ip(
                    f"link add port{number} type veth peer name {INTERFACE} netns {host.pid}",
                    f"link set port{number} master switch up",
                )
        except subprocess.CalledProcessError as error:
            pytest.skip(f"may not make a bridge and veth pairs: {error.stderr.strip()}")
        for host in hosts:
            address = f"address add {host.address}/24 dev {INTERFACE}"
            host.ip(address, f"link set {INTERFACE} up", "link set lo up")
        yield hosts
