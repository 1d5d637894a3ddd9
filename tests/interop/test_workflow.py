import json
import subprocess

from support import ROOT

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
