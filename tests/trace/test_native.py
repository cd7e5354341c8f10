"""`trace` and `check` for native programs."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from reroll.errors import RerollError
from reroll.logs import Log
from reroll.trace.check import check
from reroll.trace.diff import diff
from reroll.trace.launch import record
from reroll.trace.paths import children
from reroll.trace.runtimes import native
from reroll.trace.runtimes.base import Settings

HAS_TOOLS = sys.platform == "linux" and shutil.which("cc") and shutil.which("addr2line")
pytestmark = [pytest.mark.skipif(not HAS_TOOLS, reason="It needs Linux and cc"), pytest.mark.xdist_group("native")]

GAME = r"""
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define IS(name) (!strcmp(argv[1], name))

static int roll(void) { return rand() % 1000; } // roll
static void farewell(int number) { puts("bye"); exit(0); }
static void *work(void *seed) {
    unsigned state = (size_t)seed;
    for (int i = 0; i < 500; i++) rand_r(&state);
    return NULL;
}

int main(int argc, char **argv) {
    struct timeval began, ended;
    unsigned seed = 42, noise = 0;
    gettimeofday(&began, NULL);
    getrandom(&noise, sizeof noise, 0);
    if (IS("time")) seed = time(NULL); // time
    if (IS("pid")) seed = getpid(); // pid
    if (IS("getrandom")) getrandom(&seed, sizeof seed, 0); // getrandom
    if (IS("device")) fread(&seed, sizeof seed, 1, fopen("/dev/urandom", "rb")); // device
    srand(seed);
    srand48(7);
    unsigned short words[3] = {1, 2, 3};
    printf("%d\n", roll()); // first
    printf("%ld %d %.17g\n", random(), rand_r(&seed), erand48(words));
    printf("%.17g\n", drand48());
    if (IS("budget")) for (clock_t end = clock() + 20000; clock() < end;) roll(); // budget
    if (IS("save")) {
        getrandom(&noise, sizeof noise, 0); // save
        dprintf(open("save", O_WRONLY | O_CREAT | O_TRUNC, 0600), "%u", noise);
    }
    if (IS("threads")) {
        pthread_t ids[3];
        for (size_t i = 0; i < 3; i++) pthread_create(&ids[i], NULL, work, (void *)i);
        for (size_t i = 0; i < 3; i++) pthread_join(ids[i], NULL);
    }
    if (IS("fork")) fork() ? wait(NULL) : roll();
    if (IS("long")) for (int i = 0; i < 20000; i++) roll();
    if (IS("long")) kill(getpid(), SIGKILL);
    if (IS("stopped")) {
        signal(SIGTERM, farewell);
        kill(getpid(), SIGTERM);
    }
    gettimeofday(&ended, NULL);
    if (IS("sound")) printf("%d took %ld us\n", getpid(), (long)(ended.tv_usec - began.tv_usec));
}
"""
CPP_GAME = """
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <random>
int main(int argc, char **argv) {
    if (argv[1][0] == 'd') std::srand(std::random_device()()); // device
    else std::srand(std::chrono::steady_clock::now().time_since_epoch().count()); // chrono
    std::cout << std::rand() << "\\n";
}
"""


def build(folder, text=GAME, *flags, name="game.c"):
    (folder / name).write_text(text)
    compiler = "cc" if name.endswith(".c") else "c++"
    subprocess.run([compiler, "-w", "-pthread", *(flags or ["-g"]), name, "-o", "game"], cwd=folder, check=True)
    return str(folder / "game")


def line_of(mark, text=GAME):
    return next(number for number, line in enumerate(text.splitlines(), 1) if line.endswith(f"// {mark}"))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    return build(folder), native._build(folder)


@pytest.fixture
def game(built, monkeypatch):
    """The tracer is built once for all of these tests, which saves most of their time."""
    monkeypatch.setattr(native, "_build", lambda folder: built[1])
    monkeypatch.chdir(Path(built[0]).parent)
    return built[0]


def test_a_sound_program_passes_though_it_prints_a_duration_and_its_pid(game):
    assert check([game, "sound"]).reproducible


@pytest.mark.parametrize(
    "bug",
    [
        "time",
        "device",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ["pid", "getrandom", "budget", "save"]),
    ],
)
def test_a_planted_bug_gets_its_origin(game, bug):
    verdict = check([game, bug])
    assert (verdict.reproducible, verdict.origin) == (False, f"game.c:{line_of(bug)}")


def test_tracing_changes_no_result(game, tmp_path, capfd):
    plain = subprocess.check_output([game, "plain"], text=True)
    assert record([game, "plain"], tmp_path / "a.trace") == 0
    assert capfd.readouterr().out == plain
    seed, _, first, *others = Log(tmp_path / "a.trace").events()
    assert (seed.call, int(first.result) % 1000) == ("srand(42)", int(plain.split()[0]))
    assert sorted(event.result for event in others) == sorted(plain.split()[1:])
    assert [frame.split(":")[1].split()[0] for frame in first.stack] == [str(line_of("roll")), str(line_of("first"))]


def test_a_kill_loses_no_draw(game, tmp_path):
    assert record([game, "long"], tmp_path / "a.trace", depth=1) == 128 + signal.SIGKILL
    assert (tmp_path / "a.trace").read_text().count("\ndraw\t") == 20005
    assert Log(tmp_path / "a.trace").is_cut


def test_a_stopped_run_keeps_its_output_and_adds_no_farewell(game, tmp_path):
    settings = Settings(tmp_path / "a.trace", 1, variants={"clock": 0})
    command, environment = native.Native([game, "stopped"], tmp_path).launch(settings)
    done = subprocess.run(command, env=settings.environment() | environment, capture_output=True)
    assert (done.returncode, done.stdout) == (-signal.SIGTERM, subprocess.check_output([game, "plain"]))


@pytest.mark.slow
def test_threads_with_their_own_states_and_forked_children_are_sound(game, tmp_path):
    assert check([game, "threads"]).reproducible
    assert check([game, "fork"]).reproducible
    record([game, "fork"], tmp_path / "a.trace")
    assert [len(list(Log(each).events())) for each in children(tmp_path / "a.trace")] == [1]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("c++"), reason="It needs c++")
@pytest.mark.parametrize("bug", ["device", "chrono"])
def test_the_origin_is_outside_the_standard_library(tmp_path, bug):
    verdict = check([build(tmp_path, CPP_GAME, name="game.cpp"), bug])
    assert verdict.origin.endswith(f"game.cpp:{line_of(bug, CPP_GAME)}")


@pytest.mark.slow
def test_a_stripped_program_gets_offsets(tmp_path):
    assert check([build(tmp_path, GAME, "-s"), "time"]).origin.startswith("game+0x")


@pytest.mark.slow
def test_two_builds_of_one_source_agree(game, tmp_path):
    record([game, "plain"], tmp_path / "a.trace")
    record([build(tmp_path, GAME, "-g", "-no-pie"), "plain"], tmp_path / "b.trace")
    assert not diff(tmp_path / "a.trace", tmp_path / "b.trace").diverged


@pytest.mark.slow
def test_addr2line_serves_without_llvm(game, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "llvm-symbolizer" else which(name))
    assert check([game, "time"]).origin == f"game.c:{line_of('time')}"


@pytest.mark.parametrize("command", ["sh game.sh", "bash game.sh", "env game", "nice game", "uv run game", "pytest"])
def test_wrappers_are_left_to_python(command):
    assert not native.Native.recognises(command.split())
    assert not native.Native.recognises([sys.executable])


def test_what_cannot_be_traced_gets_one_message(built, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RerollError, match="needs a C compiler"):
        check([built[0], "plain"])
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(RerollError, match="only on Linux"):
        check([built[0], "plain"])


def test_a_generator_cannot_be_named(game):
    with pytest.raises(RerollError, match="does not work for a native program"):
        check([game, "plain"], generators=["roll"])


@pytest.mark.slow
def test_programs_that_cannot_be_hooked_are_told_why(tmp_path):
    with pytest.raises(RerollError, match="linked statically"):
        check([build(tmp_path, GAME, "-static", "-s"), "plain"])
    with pytest.raises(RerollError, match="mt19937"):
        check([build(tmp_path, "int main(void) { return 0; }")])
