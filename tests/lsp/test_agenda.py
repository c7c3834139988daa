from crossguard.server.lsp.agenda import AT_ONCE, BYSTANDER_DELAY, EDITED_DELAY, Agenda


def at_rest(*paths):
    agenda = Agenda()
    for path in paths:
        agenda.add(path)
        agenda.subjects[path].due = None
    return agenda


def moments(agenda):
    return [subject.due for subject in agenda.subjects.values()]


def test_each_keystroke_puts_off_the_edited_file_and_the_others():
    agenda = at_rest("a.ts", "b.ts")
    agenda.after_edit("a.ts", 10)
    agenda.after_edit("a.ts", 11)
    assert moments(agenda) == [11 + EDITED_DELAY, 11 + BYSTANDER_DELAY]


def test_typing_puts_off_neither_a_first_answer_nor_the_file_that_was_just_left():
    agenda = at_rest("left.ts", "typed.ts")
    agenda.after_edit("left.ts", 10)
    agenda.add("new.ts")
    agenda.after_edit("typed.ts", 11)
    assert moments(agenda) == [10 + EDITED_DELAY, 11 + EDITED_DELAY, AT_ONCE]


def test_a_saved_file_gets_its_scope_first_and_the_others_their_checks_before_any_scope():
    agenda = at_rest("a.ts", "b.ts", "saved.ts")
    agenda.after_change(10, "saved.ts")
    order = []
    while subject := agenda.first():
        order.append(f"{'scope' if subject.is_checked else 'check'} {subject.path}")
        subject.due, subject.is_checked = None if subject.is_checked else subject.due, True
    assert order == [
        "check saved.ts",
        "scope saved.ts",
        "check a.ts",
        "check b.ts",
        "scope a.ts",
        "scope b.ts",
    ]
