"""The commands for review, history and tidying, against a real daemon."""


def test_a_person_reviews_undoes_tidies_and_forgets(run):
    def record(*arguments):
        return run("record", *arguments, "--json")["id"]

    old = record("The cache timeout is 30 seconds", "--file", "a.py")
    assert f"may contradict {old}" in run("record", "The cache timeout is 60 seconds", "--file", "b.py")
    assert "1 pair" in run("status")
    assert "60 seconds" in run("review")
    assert "Keep the (e)arlier" in run("review", answers="l\n")
    assert f"superseded  {old}  The cache timeout is 30 seconds" in run("history", old)
    assert "Undid" in run("undo", run("history", "--json")["changes"][0]["id"])
    assert "60 seconds" in run("review", answers="b\n")
    assert (run("review"), run("list", "--json")["total"]) == ("Nothing to review.\n", 2)
    assert "two ids and --keep" in run("review", old, code=2)

    [task] = run("record", "We chose hooks because polls are slow. TODO: sign them", "--json")["tasks"]
    assert run("tasks", "--json", "close", task)["memories"][0]["state"] == "closed"
    assert (run("tasks"), task in run("tasks", "--closed")) == ("No open tasks.\n", True)
    assert "not a task" in run("tasks", "reopen", old, code=1)

    run("tag", old, "Cache", "edge")
    run("tag", old, "edge", "--remove")
    run("pin", old)
    assert "(pinned) The cache timeout is 30 seconds  #cache" in run("list", "--tag", "cache")
    assert "Nothing to prune" in run("prune", "--kind", "fact")
    assert "Nothing was changed" in run("prune", "--kind", "fact", "--stated-too")
    assert "Archived 1 memory" in run("prune", "--kind", "fact", "--stated-too", answers="y\n")
    assert run("prune", "--state", "archived", "--stated-too", "--erase", "--yes", "--json")["applied"]
    assert "Moved 1 memory to the user scope" in run("move", old, "--scope", "user")
    assert "of one scope" in run("merge", old, task, code=1)
    assert run("consolidate") == "Nothing to consolidate.\n"

    assert "Give ids, or --conversation" in run("forget", "--yes", code=2)
    assert "Erase 2 memories and the project's events" in run("forget", "--everything", answers="n\n", code=1)
    assert "Erased 2 memories" in run("forget", "--everything", "--yes")
    assert "0 memories" in run("projects")
    assert "add --yes" in run("projects", "remove", ".", code=1)
    run("projects", "remove", ".", "--yes")
    assert [memory["id"] for memory in run("list", "--json")["memories"]] == [old]
