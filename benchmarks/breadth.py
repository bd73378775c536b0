"""Every public function on studies of very different shapes, and every command. Needs a quiet machine.

python benchmarks/breadth.py [SHAPE ... | refits | urns | commands]

The shapes crowd and million take half an hour between them.
"""

import contextlib
import json
import resource
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

from timing import gradient_microseconds, machine, run

# Individuals, groups, rounds and options.
SHAPES = {
    "tiny": (5, 1, 20, 2),
    "usual": (40, 2, 75, 4),
    "options": (50, 1, 200, 50),
    "varying": (100, 5, 200, 4),
    "crowd": (5000, 250, 10, 3),
    "long": (1, 1, 100_000, 3),
    "million": (1000, 50, 1000, 4),
}
URN_SHAPES = {
    "small": (10, 300, 100),
    "long": (10, 1_000_000, 4),
    "large": (10_000, 300, 4),
    "many": (10, 100, 100_000),
}
REFIT_SHAPES = ["tiny", "usual", "options", "varying", "long"]
SHORT = {"chains": 2, "warmup": 50, "draws": 50, "mend": False}
TRUTH = {"sensitivity": 4, "updating": 0.2, "social_weight": 0.3, "conformity": 1.5, "bias_payoff": 0.5}


class Clock(dict):
    def __call__(self, name, function, *arguments, **keywords):
        start = time.perf_counter()
        result = function(*arguments, **keywords)
        self[name] = time.perf_counter() - start
        print(name, round(self[name], 2), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000, file=sys.stderr)
        return result


def plan_of(shape):
    individuals, groups, rounds, options = SHAPES[shape]
    population = {
        "options": {f"o{k}": f"Bernoulli({0.3 + 0.4 * k / options})" for k in range(options)},
        "individuals": individuals,
        "groups": groups,
        "rounds": rounds,
        "cues": {"payoff": "mean(payoff)"},
        "attributes": {"age": "Normal(0, 1)"},
        "tutors": {"o0": 2, "o1": 1, "o2": 1} if individuals == 1 else {},
    }
    # In "varying", the covariate changes on every row.
    covariate = {"varying": "age + log(round)", "long": "1"}.get(shape, "age")
    formulas = dict.fromkeys(("updating", "social_weight"), f"1 + {covariate} + (1 | {{individual}})")
    sds = {f"{name}.sd": 0.4 for name in TRUTH if individuals > 1}
    return {"population": population, "model": {"formulas": formulas}, "parameters": TRUTH | sds}


def jax_milliseconds(study):
    import jax

    import koshima as ks

    jax.config.update("jax_enable_x64", True)
    likelihood = ks.jax_likelihood(study.data, study.model)
    values = dict.fromkeys(TRUTH, jax.numpy.zeros(len(study.data)))
    gradient = jax.jit(jax.grad(lambda values: likelihood(**values)))
    return 1e3 * min(timeit.repeat(lambda: jax.block_until_ready(gradient(values)), number=1, repeat=10))


def time_study(shape, folder):
    import koshima as ks
    from koshima.cli import run as command

    clock, plan = Clock(), plan_of(shape)
    population, model = ks.Population(**plan["population"]), ks.Model(**plan["model"])
    simulated = clock("simulate", ks.simulate, population, model, plan["parameters"], seed=1)
    simulated.save(folder)
    study = clock("read_events", ks.read_study, folder / "study.toml")
    command(["cues", str(folder / "study.toml"), "--out", str(folder / "wide.csv")])
    columns = {"individual": "individual", "choice": "choice", "order": "round", "payoff": "payoff"}
    social = {"counts": "count_{k}", "cues": {"payoff": "payoff_{k}"}, "options": population.option_names}
    clock("read_choices", ks.read_choices, folder / "wide.csv", **columns, **social)
    rows = len(study.data)
    clock["gradient, ns a row"] = 1e3 * gradient_microseconds(folder / "study.toml", 2 + 10**6 // rows) / rows
    clock("model.describe", study.model.describe, study.data)
    clock["jax_likelihood, a gradient in ms"] = jax_milliseconds(study)
    fit = clock("fit", ks.fit, study.data, study.model, seed=1, progress=False)
    print(fit.verdict, file=sys.stderr)
    clock["converged"], clock["draws made"] = (
        fit.converged,
        fit.verdict.draws * json.loads(fit.trace.attrs["last_run"])["thin"],
    )
    clock("save_folder", fit.save_folder, folder)
    fit = clock("load", ks.load, folder)
    tables = fit.summary, fit.individuals, fit.correlations, fit.draws_table, fit.prior_sensitivity
    clock("tables", lambda: [table() for table in tables])
    clock("predict", fit.predict)
    clock("predictive_check", ks.predictive_check, fit, free=True)
    clock("compare", ks.compare, [fit], progress=False)
    clock("report, with its plots", ks.report, fit)
    with contextlib.suppress(ks.InputError):  # past its limit
        clock("full_trace", fit.full_trace)
    return clock


def time_refits(shape, folder):
    """The functions that fit many times, with short chains, beside one such fit."""
    import koshima as ks

    clock, plan, quiet = Clock(), plan_of(shape), {"seed": 1, "progress": False}
    population, model = ks.Population(**plan["population"]), ks.Model(**plan["model"])
    ks.simulate(population, model, plan["parameters"], seed=1).save(folder)
    study, sweeping = ks.read_study(folder / "study.toml"), quiet | {"replicates": 2, "sampling": SHORT}
    fit = clock("one fit", ks.fit, study.data, model, **SHORT, **quiet)
    ladder = clock("ladder, 4 fits", ks.ladder, study.data, model, **SHORT, **quiet)
    clock("compare_windows, 2 fits", ks.compare_windows, study, [1, 3], **SHORT, **quiet)
    for method in ["future", "individuals"][: population.individuals]:
        clock(f"compare, {method}, 2 fits", ks.compare, [fit], method, folds=2, **quiet)
    power = clock("power, 4 to 6 fits", ks.power, population, model, plan["parameters"], **sweeping)
    clock("calibrate, 2 fits", ks.calibrate, study.data, model, **sweeping)
    figures = ks.plot.comparison(ladder.table), ks.plot.power(power)
    clock(
        "their tables and plots", lambda: [power.estimates(), *(each.savefig(folder / "plot.png") for each in figures)]
    )
    return clock


def time_urns(shape, folder):
    import koshima as ks

    (researchers, ticks, replicates), clock = URN_SHAPES[shape], Clock()
    scenario = ks.urns.Scenario(researchers=researchers, ticks=ticks, social="attachment", discount=0.99)
    running = {"replicates": replicates, "seed": 1, "progress": False}
    result = clock("urns.run", ks.urns.run, scenario, record_every=max(10, ticks // 1000), **running)
    clock("urns.summary", ks.urns.summary, result, every_tick=True)
    for suffix in ("nc", "csv"):
        clock(f"urns.save, .{suffix}", ks.urns.save, result, folder / f"runs.{suffix}")
    for mode in ("mean", "researchers"):
        clock(f"plot.accuracy, {mode}", lambda mode=mode: ks.plot.accuracy(result, mode).savefig(folder / "plot.png"))
    grid = {"social_rate": [0.1, 0.5], "rewire": ["drop", "keep"]}
    sweep = clock("sweep, 4 cells", ks.sweep, scenario, grid, **running)
    loaded = ks.load_sweep(sweep.folder)
    clock("its tables", lambda: (loaded.summary(), loaded.differences("rewire"), loaded.table()))
    clock(
        "its plots", lambda: [draw(sweep).savefig(folder / "plot.png") for draw in (ks.plot.curves, ks.plot.heat_map)]
    )
    simulation = ks.urns.Simulation(scenario, seed=1)
    clock("Simulation.step, to the end", simulation.step, ticks)
    clock("Simulation, 300 single steps", lambda: [simulation.step() for _ in range(300)])
    readers = simulation.researchers, simulation.urns, simulation.links, simulation.events, simulation.measures
    clock("Simulation, a change and its tables", lambda: [simulation.add_newton(), *(read() for read in readers)])
    if researchers * ticks <= 5 * 10**6:
        clock("urns.event_log", ks.urns.event_log, scenario, seed=1)
    return clock


def time_commands(folder):
    from koshima.toml_files import toml_text

    (folder / "plan.toml").write_text(toml_text(plan_of("usual")))
    study, seed = "{}/study.toml", " --seed 1 --out {}/"
    for line in (
        "--help",
        "demo --out {}/demo",
        "example capuchins {}/capuchins",
        "example farmers {}/farmers",
        "simulate {}/plan.toml" + seed,
        f"check {study}",
        f"cues {study} --out {{}}/cues.csv",
        f"fit {study}{seed}fit",
        "report {}/fit",
        f"ladder {study}{seed}ladder",
        "compare {}/ladder/asocial {}/fit",
        f"windows {study} 1 3 --seed 1",
        "power {}/plan.toml --replicates 4" + seed + "power",
        f"calibrate {study} --replicates 4{seed}calibration",
        "urns run",
        "urns fixed-arms",
        "urns sweep --vary social=none,visits --vary discount=0.99,1" + seed + "sweep",
        "urns claim --plot {}/claim.png",
    ):
        arguments = line.replace("{}", str(folder)).split()
        result = min(run("-m", "koshima", *arguments, statuses=(0, 3)) for _ in range(5 if line == "--help" else 1))
        print(f"| `{line.split(' {}')[0]}` | {result.seconds:.2f} | {result.megabytes:,.0f} |", flush=True)


def print_table(kind, shapes):
    """Each shape runs in a process of its own, after a small one has loaded every library there."""
    results = {shape: run(__file__, "--one", kind, shape) for shape in shapes}
    times = {shape: json.loads(result.output.splitlines()[-1]) for shape, result in results.items()}
    print("| Seconds | " + " | ".join(shapes) + " |")
    for name in dict.fromkeys(name for each in times.values() for name in each):
        print(
            f"| {name} | "
            + " | ".join(f"{round(each[name], 3):,g}" if name in each else "" for each in times.values())
            + " |"
        )
    print("| Peak MB | " + " | ".join(f"{result.megabytes:,.0f}" for result in results.values()) + " |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "DO NOT TRUST")
    asked = sys.argv[1:] or [*SHAPES, "refits", "urns", "commands"]
    with tempfile.TemporaryDirectory() as scratch:
        if asked[0] == "--one":
            measure = {"study": time_study, "refits": time_refits, "urns": time_urns}[asked[1]]
            measure("small" if measure is time_urns else "tiny", Path(scratch))
            print(json.dumps(measure(asked[2], Path(scratch))))
            sys.exit()
        print(machine())
        if shapes := [each for each in asked if each in SHAPES]:
            print_table("study", shapes)
        if "refits" in asked:
            print_table("refits", REFIT_SHAPES)
        if "urns" in asked:
            print_table("urns", list(URN_SHAPES))
        if "commands" in asked:
            time_commands(Path(scratch))
