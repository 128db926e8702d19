"""A damaged database: each answer is right or says that it is damaged, and a backup brings service back."""

import collections
import shutil

import pytest
from support.daemon import gpumem, wait_for
from support.faults import assert_holds, dice_for, failure_to_start, random_run, sized

PAGE = 4096
QUESTIONS = ["/v1/runs?limit=1000", "/v1/gpus?where=host.name=posted-*", "/v1/jobs", "/v1/baselines"]
QUESTIONS += ["/v1/history?series=copy.h2d.pinned", "/v1/compare?by=host.name", "/v1/figures"]


def overwrite(file, offset, content):
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(content)


def cut(file, size):
    with file.open("r+b") as opened:
        opened.truncate(size)


@pytest.fixture
def runs():
    """Some have facts, lists of series and samples that take several pages."""
    dice = dice_for("runs")
    made = [random_run(dice) for _ in range(60)] + [random_run(dice, 1000) for _ in range(3)]
    made[-1]["facts"] |= {f"label.note_{n}": "long " * 40 for n in range(50)}
    made[-2]["measurements"] += [{"series": f"own.{n}", "value": n + 1, "unit": "ms"} for n in range(200)]
    return made


@pytest.fixture
def file(daemon, runs):
    """The database of the stopped daemon, which holds the runs."""
    daemon.post("/v1/runs", runs)
    assert daemon.stop() == 0
    return daemon.data / "gpumem.db"


def ask(daemon):
    """Each answer, or None where it is refused for the damage."""
    answers = {}
    for question in QUESTIONS:
        reply = daemon.unchecked().request("GET", question)
        assert reply.status == 200 or (reply.status == 503 and "damaged" in reply.text), (
            question,
            reply.text,
        )
        answers[question] = reply.text if reply.status == 200 else None
    return answers


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda file: overwrite(file, 0, bytes(100)), id="header"),
        pytest.param(lambda file: overwrite(file, 100, bytes(PAGE - 100)), id="schema"),
        pytest.param(lambda file: cut(file, file.stat().st_size // 2), id="cut in half"),
        pytest.param(lambda file: cut(file, 0), id="cut to nothing"),
    ],
)
def test_a_start_is_refused_the_file_is_left_alone_and_a_backup_brings_all_back(daemon, file, runs, damage):
    backup = daemon.folder / "backup.db"
    gpumem("backup", "--data", daemon.data, backup)
    damage(file)
    damaged = file.read_bytes()
    said = failure_to_start(daemon)
    assert all(words in said for words in (str(daemon.data), "damaged", "gpumem restore")), said
    assert file.read_bytes() == damaged

    for each in daemon.data.glob("gpumem.db*"):
        each.unlink()
    gpumem("restore", "--data", daemon.data, backup)
    assert_holds(daemon.start(), runs)


def test_whichever_page_is_lost_each_answer_is_right_or_names_the_damage(daemon, file):
    dice, whole = dice_for("pages"), file.read_bytes()
    right = ask(daemon.start())
    daemon.stop()
    pages = range(1, len(whole) // PAGE)
    cases = [(page, fill) for page in pages for fill in (bytes, dice.randbytes)]
    counts = collections.Counter()
    for page, fill in dice.sample(cases, sized(10, len(cases))):
        for each in daemon.data.glob("gpumem.db-*"):
            each.unlink()
        file.write_bytes(whole)
        overwrite(file, page * PAGE, fill(PAGE))
        daemon.launch()
        wait_for(lambda: daemon.process.poll() is not None or "listening on" in daemon.log())
        if daemon.process.poll() is not None:
            assert daemon.stop() == 1 and "damaged" in daemon.log(), (page, daemon.log())
            counts["starts refused"] += 1
            continue
        for question, answer in ask(daemon).items():
            assert answer in (None, right[question]), (page, fill, question)
            counts["answers right" if answer else "answers refused"] += 1
        assert daemon.stop() == 0
    print({"pages": len(pages), **counts})
    assert counts["answers refused"] + counts["starts refused"] > 0


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda file: overwrite(file, 0, bytes(file.stat().st_size)), id="header and all"),
        pytest.param(lambda file: overwrite(file, PAGE, bytes(file.stat().st_size - PAGE)), id="other pages"),
        pytest.param(lambda file: cut(file, file.stat().st_size // 2), id="cut in half"),
    ],
)
def test_damage_while_it_runs_is_named_and_service_resumes_once_the_bytes_are_back(
    daemon, file, runs, damage
):
    whole, later = file.read_bytes(), random_run(dice_for("later"))
    daemon.start()
    damage(file)
    for method, body in [("POST", later), ("GET", None)]:
        assert "damaged" in daemon.refusal(503, method, "/v1/runs", body)
    ask(daemon)

    overwrite(file, 0, whole)
    assert daemon.post("/v1/runs", later)["stored"] == 1
    assert None not in ask(daemon).values()
    assert_holds(daemon, [*runs, later])


def test_nothing_is_acknowledged_into_a_database_that_has_been_taken_away(daemon):
    run, elsewhere = random_run(dice_for("away")), daemon.folder / "elsewhere"
    daemon.get("/v1/gpus")
    daemon.data.rename(elsewhere)
    shutil.copytree(elsewhere, daemon.data)
    assert "moved or deleted" in daemon.refusal(503, "POST", "/v1/runs", run)

    shutil.rmtree(daemon.data)
    elsewhere.rename(daemon.data)
    assert daemon.post("/v1/runs", run)["stored"] == 1
