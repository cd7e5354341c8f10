"""Short uses of libraries. The argument names one."""

import random
import sys
import time


def faker():
    from faker import Faker

    Faker.seed(1)
    print([Faker().name() for _ in range(5)])


def chess():
    import chess

    board, rng = chess.Board(), random.Random(1)
    while not board.is_game_over():
        board.push(rng.choice(list(board.legal_moves)))
    print(board.fen())


def simpy():
    import simpy

    def customer(env, desk):
        yield env.timeout(random.expovariate(0.1))
        with desk.request() as turn:
            yield turn
            yield env.timeout(random.expovariate(1))
            print(env.now)

    random.seed(1)
    env, began = simpy.Environment(), time.perf_counter()
    desk = simpy.Resource(env)
    for _ in range(50):
        env.process(customer(env, desk))
    env.run()
    print("took", time.perf_counter() - began)


def lake(is_seeded=True):
    import gymnasium

    env = gymnasium.make("FrozenLake-v1")
    env.reset(seed=1)
    if is_seeded:
        env.action_space.seed(1)
    print([env.step(action := env.action_space.sample())[0] + action for _ in range(30)])


def careless_lake():
    lake(is_seeded=False)


def independent_set():
    import networkx

    print(networkx.maximal_independent_set(networkx.les_miserables_graph(), seed=1))


globals()[sys.argv[1]]()
