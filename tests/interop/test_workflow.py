import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from support import DYNACHECK, ROOT, read_report

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())

LINT = """
import { readFileSync } from 'node:fs';
import { createLinter } from 'actionlint';
console.log(JSON.stringify((await createLinter())(readFileSync(0, 'utf8'), 'workflow.yml')));
"""


def actionlint(workflow):
    command = ["node", "--input-type=module", "-e", LINT]
    output = subprocess.check_output(command, input=workflow, text=True, cwd=ROOT / ".interop/actionlint")
    return [problem["message"] for problem in json.loads(output)]


def test_the_github_actions_example():
    workflow = (ROOT / "examples/github-actions.yml").read_text()
    assert actionlint(workflow) == []
    assert actionlint(workflow.replace("runs-on", "run-on")) != []


def test_the_steps_of_the_action_as_a_workflow():
    """actionlint reads only workflows, and one that can be called has inputs too."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    assert actionlint(workflow) == []
    assert actionlint(workflow.replace("inputs.out", "inputs.absent")) != []


def test_the_example_gives_the_action_only_inputs_that_it_has():
    steps = yaml.safe_load((ROOT / "examples/github-actions.yml").read_text())["jobs"]["dynacheck"]["steps"]
    assert "target" in steps[-1]["with"] and steps[-1]["with"].keys() <= ACTION["inputs"].keys()


def test_no_action_is_of_a_release_that_runs_on_node_20():
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "upload-artifact": 6}
    text = (ROOT / "action.yml").read_text() + (ROOT / "examples/github-actions.yml").read_text()
    used = re.findall(r"uses: actions/([\w-]+)@v(\d+)", text)
    assert len(used) == 3 and all(int(major) >= first_on_node_24[name] for name, major in used)


def test_each_job_of_a_matrix_has_an_artifact_of_its_own():
    name = ACTION["inputs"]["artifact"]["default"]
    job = {"runs-on": "ubuntu-latest", "steps": [{"run": "true", "env": {"NAME": name}}]}
    assert "strategy.job-index" in name and actionlint(yaml.safe_dump({"on": "push", "jobs": {"one": job}})) == []


def test_the_shell_steps_of_the_action_install_run_and_summarise(tmp_path):
    shutil.copytree(ROOT, "action", ignore=shutil.ignore_patterns(".*", "tests", "build", "*.egg-info", "dynacheck-*"))
    inputs = {name: declared.get("default") for name, declared in ACTION["inputs"].items()} | {
        "target": "127.0.0.1:{port}",
        "start": f"{DYNACHECK} serve --port {{port}} --fault 'lenient-write.count-total'",
        "args": "--effort quick\n--rule write.count-*",
        "out": "my $(report)",
    }
    values = {f"inputs.{name}": value for name, value in inputs.items()}
    values["steps.python.outputs.python-path"] = sys.executable
    runner = {"RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": tmp_path / "action", "GITHUB_STEP_SUMMARY": "summary.md"}
    Path("write.count-of-mine").touch()  # the shell must not expand the glob
    codes = []
    for step in ACTION["runs"]["steps"]:
        if "run" in step:
            env = {name: values[expression.strip("${} ")] for name, expression in step["env"].items()}
            codes.append(
                subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=os.environ | runner | env).returncode
            )
    assert codes == [0, 1, 0] and read_report("my $(report)")["scope"]["rules"] == ["write.count-*"]
    assert "write.count-total/accepted" in Path("summary.md").read_text()
