"""Against a real scheduler and worker processes, on loopback."""

import asyncio
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from fractions import Fraction

import pytest
from helpers import ROOT, Notes, answer, dice_total, loot, plainly, run

import reroll
from reroll.crack import crack
from reroll.progress import PATIENCE
from reroll.search import Draws, SearchStopped, TextSeeds, Watcher, search

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


class Cluster(ExitStack):
    """Its processes run in an empty folder, so that they cannot import the tests."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.address = folder, free_address()
        port = self.address.rpartition(":")[2]
        self.scheduler = self._start("scheduler", "--port", port, "--dashboard-address", "127.0.0.1:0")
        self.workers = [self.add_worker() for _ in range(2)]
        self.wait_for_workers()

    def _start(self, role, *options):
        command = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--no-dashboard", *options]
        process = self.enter_context(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        self.callback(process.kill)
        return process

    def add_worker(self):
        return self._start(
            "worker", self.address, "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"
        )

    def wait_for_workers(self):
        with distributed.Client(self.address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def uncompiled(rng):
    return Fraction(rng.irandom(30), 7) == 0


def by_seed(rng, seed):
    return sum(map(ord, seed)) % 97 == 0


@pytest.mark.parametrize(
    ("engine", "keep", "where", "options"),
    [
        ("gm8", loot, range(-(10**6), 10**8), {"listed": 30_000}),
        ("gm8", loot, range(2**48), {"limit": 1000}),
        ("gm8", dice_total, range(10**7), {"top": 20}),
        ("gm8", uncompiled, range(10**4), {}),
        ("gm8", by_seed, TextSeeds("????"), {}),
        ("gamemaker", ["irandom(99) -> 5", "skip 0..2", "floor(random(6)) + 1 -> 2"], None, {}),
        ("gms1", loot, Draws(range(10**6), seed=5, per_frame=3), {}),
    ],
)
@pytest.mark.slow
def test_results_equal_those_of_threads(cluster, engine, keep, where, options):
    there, here = (search(engine, keep, where, **options, cluster=address) for address in (cluster.address, None))
    assert vars(there) == vars(here) | {"seconds": there.seconds, "estimate": there.estimate}
    assert there.count


@pytest.mark.slow
def test_users_files_go_to_the_workers(cluster, tmp_path):
    (tmp_path / "beside.py").write_text("def lucky(rng):\n    return rng.die(1000) == 7\n")
    (tmp_path / "f.py").write_text(
        "import functools\n@functools.cache\ndef one():\n    return 1\n"
        "def keep(rng):\n    import beside\n    return beside.lucky(rng) * one()"
    )
    arguments = "search", ROOT / "examples" / "xorshift32.py", tmp_path / "f.py", "--seeds", "1..50000"
    assert answer(*arguments, "--cluster", cluster.address)["seeds"] == answer(*arguments)["seeds"] != []


@pytest.mark.slow
def test_cracks_sweeps(cluster, monkeypatch):
    monkeypatch.setattr("reroll.sweep.hardware.cluster.WORTH_SENDING", 0)
    rng = reroll.engine("lua54", 1234)
    rng.skip(700)
    lines = [f"random(6) -> {rng.random(6)}" for _ in range(30)]
    found = crack(lines, "lua54", seeds=range(2000), within=999, cluster=cluster.address)
    assert (found.status, found.candidates[0].seed, found.candidates[0].offset) == ("unique", 1234, 700)


def test_an_exception_on_a_worker_names_its_line(cluster):
    with pytest.raises(SearchStopped, match=r"test_cluster.py, line \d+: ZeroDivisionError.*seed 9000") as stopped:
        search("gm8", lambda rng, seed: 10 // (9000 - seed) > 4, range(10**6), cluster=cluster.address)
    assert stopped.value.result.seeds == [8998, 8999]


async def over_slow_link(address, delay, action):
    """Gives `action` an address that leads to the scheduler, with each message so many seconds late."""

    async def relay(reader, writer):
        with closing(writer):
            while data := await reader.read(2**20):
                await asyncio.sleep(delay)
                writer.write(data)

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", address.rpartition(":")[2])
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer), return_exceptions=True)

    async with await asyncio.start_server(connect, "127.0.0.1") as server:
        return await asyncio.to_thread(action, f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}")


class GivingUp(Watcher):
    def __init__(self):
        self.deadline = time.monotonic() + 60

    def progress(self, progress):
        assert time.monotonic() < self.deadline, "The search is stuck."


def test_a_link_slower_than_the_signs_of_life(cluster):
    def there(address):
        return search("gm8", loot, range(10**4), cluster=address, watcher=GivingUp())

    with ThreadPoolExecutor(1) as pool:  # the browser's tests may have left an event loop running on this thread
        found = pool.submit(asyncio.run, over_slow_link(cluster.address, PATIENCE, there)).result()
    assert found.seeds == plainly("gm8", loot, range(10**4)) != []


class Saboteur(Watcher):
    def __init__(self, process):
        self.process = process

    def progress(self, progress):
        if progress.hits:
            self.process.kill()


@pytest.mark.slow
def test_wishes(cluster):
    cave, wishes = ROOT / "examples" / "kits" / "cave.py", ["chest(Magic Lamp)", "gold(900)"]
    here = search(cave, wishes, range(500)).seeds
    assert search(cave, wishes, range(500), cluster=cluster.address).seeds == here != []
    wishes, seeds = ["tag(Charm Tag)", "soul(Perkeo)"], TextSeeds("1???AAAA")
    assert search("balatro", wishes, seeds, limit=2, cluster=cluster.address).seeds == ["12YMAAAA", "15MUAAAA"]


@pytest.mark.slow
def test_losing_a_worker_and_then_the_scheduler(cluster, tmp_path):
    arguments = "gm8", ROOT / "examples" / "loot.py", range(8 * 10**8)
    whole = search(*arguments)
    survived = search(*arguments, cluster=cluster.address, watcher=Saboteur(cluster.workers[0]))
    assert cluster.workers[0].wait(5) != 0
    assert (survived.seeds, survived.searched) == (whole.seeds, whole.searched)
    with pytest.raises(SearchStopped, match="is gone") as stopped:
        search(*arguments, cluster=cluster.address, watcher=Saboteur(cluster.scheduler), checkpoint=tmp_path / "c")
    assert stopped.value.result.seeds == whole.seeds[: stopped.value.result.count] != []
    assert search(*arguments, checkpoint=tmp_path / "c", watcher=Notes()).seeds == whole.seeds


@pytest.mark.slow
def test_no_scheduler():
    done = run("search", "gm8", "examples/loot.py", "--cluster", free_address(), status=2)
    assert done.stderr.count("\n") == 1
    assert "No Dask scheduler answers" in done.stderr
