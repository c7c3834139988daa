from crossguard.resolver.workspace import Workspace
from crossguard.review.checker import Checker


def test_what_may_interrupt_the_first_map_interrupts_no_later_check(tmp_path):
    (tmp_path / "a.ts").write_text(
        "export const find = (db, a) => db.query(`SELECT 1 FROM t WHERE a = ${a}`);"
    )
    calls = []
    with Workspace(tmp_path) as workspace:
        workspace.index()
        checker = Checker(workspace, may_wait=False)
        checker.prepare(lambda: calls.append("asked"))
        calls.clear()
        assert len(checker.check(workspace.parsed("a.ts")).untraced) == 1
    assert calls == []
