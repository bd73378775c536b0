"""The urn model as a Mesa user would write it. Takes the arguments of urns.cpp, and prints the same."""

import itertools
import json
import math
import sys
import time

import mesa


class Researcher(mesa.Agent):
    def __init__(self, model):
        super().__init__(model)
        self.urn, self.total, self.won_with, self.follows = {}, 1.0, None, None

    def draw(self):
        return self.random.choices([None, *self.urn], [1, *self.urn.values()])[0]

    def reinforce(self, theory):
        self.urn[theory] = self.urn.get(theory, 0) + 1
        self.total += 1

    def experiment(self):
        theory = self.draw() or 2 / math.pi * math.atan(self.random.expovariate(1))  # a theory is its chance
        self.won_with = theory if self.random.random() < theory else None
        if self.won_with:
            self.reinforce(theory)

    def another(self, weights=None):
        while (other := self.random.choices(self.model.everyone, cum_weights=weights)[0]) is self:
            pass
        return other

    def visit(self):
        if self.random.random() < self.model.rate:
            host = self.another()
            if host.total > self.total and (theory := host.draw()):
                self.reinforce(theory)

    def reconsider(self, weights):
        if self.random.random() < self.model.rate:
            if self.follows is None or self.follows.total == self.total:
                self.follows = self.another(weights)
            elif self.follows.total < self.total:
                self.follows = None

    def follow(self):
        if self.follows and self.follows.won_with:
            self.reinforce(self.follows.won_with)

    def discount(self):
        least = 1e-6 * (1 + (self.total - 1) * self.model.discount)
        self.urn = {theory: kept for theory, w in self.urn.items() if (kept := w * self.model.discount) >= least}
        self.total = 1 + sum(self.urn.values())


class Science(mesa.Model):
    def __init__(self, researchers, social, rate, discount, seed):
        super().__init__(rng=seed)
        self.social, self.rate, self.discount = social, rate, discount
        self.everyone = list(Researcher.create_agents(self, researchers))

    def step(self):
        self.agents.do("experiment")
        if self.social == "visits":
            self.agents.shuffle_do("visit")
        elif self.social == "attachment":
            self.agents.do("reconsider", list(itertools.accumulate(each.total for each in self.everyone)))
            self.agents.do("follow")
        if self.discount < 1:
            self.agents.do("discount")


if __name__ == "__main__":
    researchers, ticks, replicates = map(int, sys.argv[1:4])
    start, accuracy = time.perf_counter(), 0
    for seed in range(replicates):
        model = Science(researchers, sys.argv[4], float(sys.argv[5]), float(sys.argv[6]), seed)
        for _ in range(ticks):
            model.step()
        accuracy += sum(w * theory / each.total for each in model.agents for theory, w in each.urn.items())
    people = researchers * replicates
    print(
        json.dumps({"steps_per_second": people * ticks / (time.perf_counter() - start), "accuracy": accuracy / people})
    )
