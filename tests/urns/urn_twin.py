"""The urn model written the slow, obvious way. It shares no code and no random numbers with the engine."""

import math
import random
from collections import Counter
from dataclasses import dataclass, field


@dataclass(eq=False)
class Researcher:
    urn: dict = field(default_factory=dict)  # (number, chance): weight
    age: int = 1
    wins: int = 0
    trials: int = 0
    follows: "Researcher | None" = None
    won_with: tuple | None = None


class Population:
    def __init__(self, scenario, seed, graph=None):
        self.s, self.random, self.graph, self.invented = scenario, random.Random(seed), graph, 0
        self.black = 0 if scenario.ideologues else 1
        self.people = [self.blank() for _ in range(scenario.researchers)]

    def theory(self, chance=None):
        s, self.invented = self.s, self.invented + 1
        if chance is not None or s.distribution == "constant":
            return self.invented, s.chance if chance is None else chance
        if s.distribution == "uniform":
            return self.invented, self.random.random()
        x = self.random.gammavariate(*((1, s.mean) if s.distribution == "exponential" else (s.shape, 1 / s.rate)))
        return self.invented, 2 / math.pi * math.atan(x)

    def blank(self):
        return Researcher({self.theory(): 1} if self.s.ideologues else {})

    def weight(self, r):
        return self.black + sum(r.urn.values())

    def efficiency(self, r):
        if self.s.efficiency == "wins":
            return r.wins / r.trials
        # Rounded, so that equal histories tie whatever the order of their sums.
        return float(f"{(self.weight(r) if self.s.efficiency == 'urn' else sum(r.urn.values())) / r.age:.12g}")

    def draw(self, r):
        return self.random.choices([None, *r.urn], [self.black, *r.urn.values()])[0]

    def add(self, r, theory):
        if self.s.ideologues and theory not in r.urn:
            r.urn = {}
        r.urn[theory] = r.urn.get(theory, 0) + 1

    def pick(self, candidates):
        weights = [self.efficiency(each) for each in candidates]
        return self.random.choices(candidates, weights if any(weights) else None)[0] if candidates else None

    def others(self, r):
        if self.graph is None:
            return [each for each in self.people if each is not r]
        return [self.people[node] for node in self.graph[self.people.index(r)]]

    def replace(self, dead, *heir):
        at = self.people.index(dead)
        self.people[at : at + 1] = heir
        for r in self.people:
            r.follows = None if r.follows is dead else r.follows

    def happens(self, chance):
        return self.random.random() < chance

    def turnover(self):
        if self.happens(self.s.mortality) and self.people:
            self.replace(self.random.choice(self.people))
        if self.happens(self.s.arrival):
            self.people.append(self.blank())
        if self.happens(self.s.mutation):
            self.replace(self.random.choice(self.people), self.blank()) if self.people else self.people.append(
                self.blank()
            )

    def experiment(self):
        for r in self.people:
            theory = self.draw(r) or self.theory()
            r.won_with, r.trials = theory if self.happens(theory[1]) else None, r.trials + 1
            if r.won_with:
                r.wins += 1
                self.add(r, theory)

    def visits(self):
        for r in self.random.sample(self.people, len(self.people)):
            if self.happens(self.s.social_rate) and self.others(r):
                host = self.random.choice(self.others(r))
                theory = self.draw(host)
                if theory and (self.s.copy_from == "anyone" or self.efficiency(host) > self.efficiency(r)):
                    self.add(r, theory)

    def attachment(self):
        for r in self.people:
            if self.happens(self.s.social_rate):
                lead = self.efficiency(r.follows) - self.efficiency(r) if r.follows else 0
                if lead <= 0:
                    r.follows = None if lead < 0 and self.s.rewire == "drop" else self.pick(self.others(r))
                    if self.s.rewire == "compare" and r.follows and self.efficiency(r.follows) < self.efficiency(r):
                        r.follows = None
        for r in self.people:
            if r.follows and r.follows.won_with:
                self.add(r, r.follows.won_with)

    def moran(self):
        if self.people and self.happens(self.s.social_rate):
            parent = self.pick(self.people)
            record = (parent.age, parent.wins, parent.trials) if self.s.clone_age == "inherit" else ()
            clone = Researcher(dict(parent.urn), *record)
            dead = self.random.choice([*self.people, clone])
            if dead is not clone:
                self.replace(dead, clone)

    def forget(self, r):
        if self.happens(self.s.forget_rate) and r.urn:
            r.urn[self.random.choice(list(r.urn))] -= 1
        r.urn = {theory: weight * self.s.discount for theory, weight in r.urn.items()}
        least = 1e-6 * self.weight(r)
        r.urn = {theory: weight for theory, weight in r.urn.items() if weight >= least}

    def run(self):
        for tick in range(self.s.ticks):
            if tick == self.s.newton_at:
                newton = Researcher({self.theory(1.0): 1})
                self.replace(self.random.choice(self.people), newton) if self.graph else self.people.append(newton)
            self.turnover()
            self.experiment()
            if self.s.social != "none":
                getattr(self, self.s.social)()
            for r in self.people:
                self.forget(r)
                r.age += 1
        return self.measures()

    def measures(self):
        count = max(len(self.people), 1)
        heaviest = Counter(
            max(r.urn, key=lambda theory, r=r: (r.urn[theory], -theory[0])) for r in self.people if r.urn
        )
        return {
            "accuracy": sum(w * p / self.weight(r) for r in self.people for (_, p), w in r.urn.items()) / count,
            "arms": sum(len(r.urn) for r in self.people) / count,
            "researchers": len(self.people),
            "theories": len({theory for r in self.people for theory in r.urn}),
            "consensus": max(heaviest.values(), default=0) / count,
        }
