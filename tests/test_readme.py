"""The README's example commands, run as a reader would run them."""

import os
import re

from harness import JOINBENCH, MPIEXEC, ROOT, execute


def test_the_examples_work(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    examples = [block for block in blocks if "scripts/" not in block]  # those run these tests
    assert len(examples) >= 2
    (tmp_path / "build").symlink_to(JOINBENCH.parent)
    (tmp_path / "inputs").symlink_to(ROOT / "inputs")
    launcher = f'mpirun() {{ command {" ".join(MPIEXEC)} --bind-to none "$@"; }}\n'
    done = execute(["bash", "-ec", launcher + "".join(examples)], cwd=tmp_path)
    assert "BroadcastHashJoin" in done.stdout and "Against sort-merge" in done.stdout
    assert list(tmp_path.glob("results/*/report.html"))


def test_names_in_the_docs_and_scripts_exist_in_the_engine():
    def names(*patterns):
        texts = (path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
        return {name for text in texts for name in re.findall(r"\bjb_\w+", text)}

    used = names("docs/*.md", "scripts/**/*.py")
    assert "jb_step_run" in used and not used - names("src/**/*.[ch]")


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert os.path.exists(path), f"{page.name}: {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert not anchor or anchor in slugs, f"{page.name}: {target}#{anchor}"
