"""Views of a run document."""


def figures(run):
    """Each series' value, or its status where it has none."""
    return {each["series"]: each.get("value", each.get("status")) for each in run["measurements"]}


def statuses(run):
    return {each["series"]: each.get("status", "ok") for each in run["measurements"]}


def problems(run):
    """The reasons of the series that are neither measured nor unsupported."""
    fine = ("ok", "unsupported")
    return {
        each["series"]: each["reason"] for each in run["measurements"] if each.get("status", "ok") not in fine
    }
