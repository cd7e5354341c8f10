"""An engine skips by algebra only if its code proves that right. Stepping gives the true answers."""

import pytest
from engine_lists import NOT_LINEAR

import reroll
from reroll import U32, Engine, unsigned
from reroll.engines import NAMES, state
from reroll.engines.analysis import proofs
from reroll.engines.analysis.identity import with_constants_of
from reroll.engines.analysis.jump import has_shortcut
from reroll.engines.analysis.structure import affine_step, any_generator, linear_step, modular_step

pytestmark = pytest.mark.quick

CRC_TABLE = tuple(0xEDB88320 * (n & 1) ^ 0x76DC4190 * (n >> 1) for n in range(4))


def xorshift(x):
    x ^= x << 13 & 0xFFFFFFFF
    x ^= x >> 17
    return x ^ x << 5 & 0xFFFFFFFF


def signed_xorshift(x):
    x = reroll.i32(x ^ x << 13)
    x ^= x >> 17
    return reroll.u32(x ^ x << 5)


def schrage(x):
    x = 16807 * (x % 127773) - 2836 * (x // 127773)
    return x + 2147483647 if x < 0 else x


LINEAR = {
    "xorshift": xorshift,
    "signed xorshift": signed_xorshift,
    "Galois": lambda x: x >> 1 ^ 0x80200003 if x & 1 else x >> 1,
    "Galois by a mask": lambda x: x >> 1 ^ -(x & 1) & 0x80200003,
    "top bit": lambda x: (x << 1 ^ 0xAF if x >= 2**31 else x << 1) & 0xFFFFFFFF,
    "table": lambda x: x >> 2 ^ CRC_TABLE[x & 3],
    "congruential": lambda x: reroll.u32(reroll.i32(x) * 1103515245 + 12345),
    "Lehmer": lambda x: x * 48271 % 2147483647,
    "Schrage": schrage,
}


def engine_with(step):
    class Game(Engine):
        x: U32

        def seed(self, n):
            self.x = n % 2**30

        def draw(self):
            self.x = step(self.x)
            return self.x

    return Game


def stepped(cls, draws):
    rng = reroll.engine(cls, 12345)
    for _ in range(draws):
        rng.draw()
    return rng.packed


def skipped(cls, draws):
    rng = reroll.engine(cls, 12345)
    rng.skip(draws)
    return rng.packed


@pytest.mark.parametrize("step", LINEAR.values(), ids=LINEAR)
def test_a_linear_step_is_proved(step):
    cls = engine_with(step)
    assert has_shortcut(cls)
    assert skipped(cls, 5000) == stepped(cls, 5000)


@pytest.mark.parametrize("step", LINEAR.values(), ids=LINEAR)
def test_one_odd_state_among_billions_is_not_skipped_over(step):
    odd = stepped(engine_with(step), 3000)
    cls = engine_with(lambda x: step(1 if x == odd else x))
    assert not has_shortcut(cls)
    assert skipped(cls, 5000) == stepped(cls, 5000)


def test_a_small_state_is_proved_by_trying_every_one():
    following = tuple(x >> 1 ^ 0xE08 * (x & 1) for x in range(4096))

    class Tabulated(Engine):
        x: unsigned(12)

        def seed(self, n):
            self.x = n % 4096

        def draw(self):
            self.x = following[self.x]
            return self.x

    assert linear_step(Tabulated)
    assert skipped(Tabulated, 5000) == stepped(Tabulated, 5000)


def test_a_subclass_that_changes_a_built_in_step_must_prove_it_anew():
    class Patched(reroll.engine_class("gm8")):
        def draw(self):
            return super().draw() if self.packed != 99 else 0

    assert not has_shortcut(Patched)


TWISTERS = ("python", "mt19937", "mt19937_64", "php", "php5", "ruby", "free-pascal")


@pytest.mark.parametrize("name", [name for name in NAMES if name not in (*TWISTERS, "doom", "numpy")])
@pytest.mark.slow
def test_the_built_in_steps_are_proved_too(name):
    """The Mersenne Twister's packed state is turned to its oldest word, and Doom's draw reads a table.

    NumPy's step is affine only once its increment is fixed, and the next test has it.
    """
    cls = reroll.engine_class(name)
    rng = any_generator(cls)
    if affine := affine_step(cls):
        assert proofs.is_modular(rng, 2**affine.bits, state.used_bits(cls))
    elif linear := linear_step(cls):
        assert proofs.bent_outputs(rng, linear.phases, linear.counter) == ~linear.outputs
    elif modular := modular_step(cls):
        assert proofs.is_modular(rng, modular.modulus, modular.modulus - 1)
    else:
        assert name in NOT_LINEAR


def test_numpys_step_is_proved_for_a_fixed_increment():
    assert proofs.is_congruential(any_generator(with_constants_of(reroll.engine("numpy", 1))), 128)
