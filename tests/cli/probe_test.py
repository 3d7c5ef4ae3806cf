import csv
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

from command import CommandTest

QUICK = "--device cpu --repeats 3 --memory 2"


class Probe(CommandTest):
    def test_devices_succeeds_with_or_without_a_gpu(self):
        found = self.json("devices")
        self.assertNotEqual(bool(found["gpus"]), bool(found["no_gpu"]))
        self.assertIn(found["cpu"]["instruction_set"], self.run_command("devices").stdout)
        self.run_command("devices --device gpu", status=0 if found["gpus"] else 1)

    def test_every_listed_experiment_is_reported_and_documented(self):
        listed = self.json("probe --list")["experiments"]
        ran = self.json(f"probe {QUICK} -o probe.csv")["experiments"]
        self.assertEqual(
            [(e["name"], e["on_cpu"]) for e in listed], [(e["name"], e["sentence"] != "it needs a GPU") for e in ran]
        )
        rows = list(csv.DictReader(self.read("probe.csv").decode().splitlines()))
        values = [m["value"] for e in ran for m in e["measurements"]]
        self.assertEqual([float(row["value"]) for row in rows if row["value"]], values)
        manual = (Path(__file__).parents[2] / "docs/reference/probe.md").read_text()
        for experiment in listed:
            self.assertIn(f"`{experiment['name']}`", manual)

    def test_a_baseline_of_version_1_flags_what_became_slower(self):
        shutil.copy(Path(__file__).with_name("baseline_version_1.json"), self.folder / "old.json")
        line = f"probe Bandwidth {QUICK} --compare old.json"
        comparison = self.json(line)["comparison"]
        self.assertEqual([change["label"] for change in comparison["slower"]], ["Copy"])
        self.assertEqual([change["label"] for change in comparison["faster"]], ["Read"])
        before = self.read("old.json")
        self.assertIn("SLOWER", self.run_command(line + " --fail-if-slower --save old.json", status=1).stdout)
        self.assertEqual(self.read("old.json"), before)
        self.run_command(line + " --save old.json")
        self.assertEqual(self.json(line)["comparison"]["compared"], 4)

    def test_renewing_a_baseline_keeps_the_figures_that_were_not_run(self):
        self.run_command(f"probe sort {QUICK} --save b.json")
        self.run_command(f"probe bandwidth {QUICK} --compare b.json --fail-if-slower", status=1)  # none to compare
        self.run_command(f"probe bandwidth {QUICK} --compare b.json --save b.json")
        figures = json.loads(self.read("b.json"))["figures"]
        self.assertEqual({figure["experiment"] for figure in figures}, {"sort", "bandwidth"})

    def test_the_page_stands_alone_and_places_the_solvers(self):
        (speed,) = self.json(f"bench sum {QUICK} --report bench.html")["solvers"]
        page = self.read("bench.html").decode()
        self.assertNotRegex(page, "<script|src=|href=")
        chart = ElementTree.fromstring(re.search("<svg.*?</svg>", page)[0])
        self.assertIn(speed["label"], [text.text for text in chart.iter("text")])

    def test_bad_input_is_refused_before_any_work(self):
        self.assert_refuses("probe bandwith", "bandwidth")
        self.assert_refuses("bench prize", "price")
        self.assert_refuses("probe --repeats 1", "from 3")
        self.assert_refuses("probe --save a.json -o a.json", "same file")
        self.assert_refuses("probe --compare job.toml", "job.toml", "baseline")
        saved = json.loads(Path(__file__).with_name("baseline_version_1.json").read_text())
        for change, word in ({"version": 2}, "upgrade"), ({"device": "gpu:0"}, "--device"), ({"figures": 3}, "whole"):
            self.write("b.json", json.dumps(saved | change))
            self.assert_refuses("probe --device cpu --compare b.json", word)
