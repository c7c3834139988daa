from crossguard.review.libraries.catalogue import built_in
from crossguard.review.libraries.rows import LibraryFile


def test_the_built_in_libraries_name_nothing_that_is_missing():
    catalogue = built_in()
    assert catalogue.libraries
    assert [problem for library in catalogue.libraries for problem in catalogue.problems(library)] == []


def test_a_missing_type_is_a_problem():
    library = LibraryFile(packages={"gatehouse": "Gatehouse"})
    assert list(built_in().problems(library)) == ["there is no type Gatehouse"]
