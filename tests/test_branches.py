"""Reverted and rewritten commits, and work that is not merged."""

import pytest

pytestmark = pytest.mark.anyio


async def commits(api):
    await api.settle()
    return sorted((memory.title, memory.state, memory.note) for memory in await api.memories(kind="commit"))


def plain(*titles):
    return sorted((title, "active", None) for title in titles)


@pytest.fixture
async def feature(api, repo):
    """Two commits on a branch that is checked out, and one on main since they parted."""
    repo.commit("Start", {"a.py": "A = 1\n"})
    repo.git("switch", "-c", "feature")
    repo.commit("Add refunds", {"refund.py": "def issue_refund(order):\n    return order.total\n"})
    repo.commit("Test refunds", {"test_refund.py": "pass\n"})
    repo.git("switch", "main")
    repo.commit("Hotfix", {"a.py": "A = 2\n"})
    repo.git("switch", "feature")
    await api.settle()


async def test_a_reverted_commit_says_so_until_the_revert_is_reverted(api, repo):
    repo.commit("Start"), repo.commit("Cache prices", {"a.py": "A = 1\n"})
    repo.git("revert", "--no-edit", "HEAD")
    by = f'reverted by commit {repo.git("rev-parse", "HEAD")[:8]} (Revert "Cache prices")'
    assert ("Cache prices", "stale", by) in await commits(api)
    repo.git("revert", "--no-edit", "HEAD")
    assert ("Cache prices", "active", None) in await commits(api)


async def test_an_amend_leaves_one_and_going_back_restores_the_first(api, repo):
    repo.commit("Start")
    first = repo.commit("Add refnuds")
    await api.settle()
    repo.git("commit", "--amend", "--allow-empty", "-m", "Add refunds")
    assert await commits(api) == plain("Start", "Add refunds")
    repo.git("reset", "--hard", first)
    assert await commits(api) == plain("Start", "Add refnuds")


@pytest.mark.parametrize("keeps_backup", [False, True])
async def test_a_rebase_leaves_no_duplicates(api, repo, feature, keeps_backup):
    if keeps_backup:
        repo.git("branch", "backup")
    repo.git("rebase", "main")
    assert await commits(api) == plain("Start", "Hotfix", "Add refunds", "Test refunds")


async def test_a_squash_in_place_leaves_no_duplicates(api, repo, feature):
    repo.git("rebase", "main")
    repo.git("reset", "--soft", "main")
    repo.commit("Refunds")
    assert await commits(api) == plain("Start", "Hotfix", "Refunds")


@pytest.mark.parametrize("message", [["-m", "Refunds"], ["--no-edit"]])
async def test_a_squash_merge_leaves_no_duplicates_and_counts_as_merged(api, repo, feature, message):
    noted = await api.record("`issue_refund` pays the whole total")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "feature")
    repo.git("commit", *message)
    assert await commits(api) == plain("Start", "Hotfix", repo.git("log", "-1", "--format=%s"))
    assert (await api.get(noted)).note is None


async def test_unmerged_work_says_so_on_other_branches_only(api, repo, feature, tmp_path):
    noted = await api.record("`issue_refund` pays the whole total")
    repo.git("worktree", "add", tmp_path / "trunk", "main")
    trunk = api.at(tmp_path / "trunk")
    label = "from branch feature, unmerged here"
    assert (await api.get(noted)).note is None
    assert [(hit.state, hit.note) for hit in (await trunk.recall("refund")).hits] == [("active", label)] * 3
    assert label in (await trunk.context()).text
    repo.git("-C", tmp_path / "trunk", "merge", "--no-edit", "feature")
    assert {hit.note for hit in (await trunk.recall("refund")).hits} == {None}


async def test_what_is_said_before_a_branch_has_commits_belongs_to_it(api, repo):
    repo.commit("Start")
    on_main = await api.record("Prices are in cents")
    repo.git("switch", "-c", "feature")
    on_feature = await api.record("Refunds go through the ledger")
    repo.commit("Add refunds")
    repo.git("switch", "main")
    repo.commit("Hotfix")
    assert (await api.get(on_feature)).note == "from branch feature, unmerged here"
    repo.git("switch", "feature")
    assert [(await api.get(one)).note for one in (on_main, on_feature)] == [None, None]


async def test_a_branch_inherits_what_was_said_on_the_branch_it_came_from(api, repo):
    repo.commit("Start")
    repo.git("switch", "-c", "develop")
    repo.commit("Begin")
    noted = await api.record("Prices are in cents")
    repo.git("branch", "feature")
    repo.commit("Go on")
    repo.git("switch", "feature")
    assert (await api.get(noted)).note is None
