"""The README's examples, as a newcomer would paste them."""

import os
import re
import subprocess

from support.daemon import BUILD, ROOT, clean_environment


def test_the_examples_run_and_print_what_the_readme_shows(daemon):
    section = (ROOT / "README.md").read_text().split("## Try it")[1].split("\n## ")[0]
    script = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).replace(
        "localhost:7460", daemon.address
    )
    env = clean_environment({"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "GPUMEM_URL": daemon.url})
    command = ["bash", "-ec", script.replace("curl ", "curl -sS --fail-with-body ")]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"```text\n(.*?)```", section, re.DOTALL)[1] in done.stdout


def test_every_link_between_the_pages_leads_to_a_file():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "tests/sim/README.md"]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    ]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
