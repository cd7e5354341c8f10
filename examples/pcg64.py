"""NumPy's default generator: PCG64 (XSL RR), whose increment is a constant field."""

from reroll import U128, Engine

MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


class PCG64(Engine):
    has_more_seeds = True

    state: U128
    increment: U128

    def seed(self, n, stream=0):
        """This is PCG's own seeding. NumPy hashes its seed first, so start from its `bit_generator.state` instead."""
        self.increment = (2 * stream + 1) % 2**128
        self.state = ((self.increment + n) * MULTIPLIER + self.increment) % 2**128

    def draw(self):
        self.state = (self.state * MULTIPLIER + self.increment) % 2**128
        mixed, turn = ((self.state >> 64) ^ self.state) % 2**64, self.state >> 122
        return ((mixed >> turn) | (mixed << (-turn % 64))) % 2**64

    def random(self):
        return (self.draw() >> 11) / 2**53
