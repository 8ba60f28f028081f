"""The toolbox as QGIS shows it: the order of its groups, its titles, and its search."""

import pytest
from qgis.gui import QgsProcessingToolboxProxyModel

LONGEST_TITLE = 34  # characters; a toolbox of 300 pixels shows about 30 in a wide font


def toolbox(search=""):
    """Return the titles in each of Terraglass's groups, sorted and filtered by QGIS."""
    model = QgsProcessingToolboxProxyModel()
    model.setFilterString(search)

    def children(*parent):
        return [model.index(row, 0, *parent) for row in range(model.rowCount(*parent))]

    (ours,) = (it for it in children() if it.data() == "Terraglass")
    return {group.data(): [it.data() for it in children(group)] for group in children(ours)}


def test_the_groups_follow_the_work_and_the_first_is_short(provider):
    groups = toolbox()
    assert list(groups) == [
        "1. Start here",
        "2. Prepare data",
        "3. Train for classes",
        "4. Train for quantities",
        "5. Make maps",
        "6. Check results",
        "7. Look inside",
        "8. Ready-made chains",
        "9. Methods from papers",
    ]
    first = {
        it.name() for it in provider.algorithms() if it.displayName() in groups["1. Start here"]
    }
    assert first == {"open_scene", "train_auto", "regress_auto", "classify", "assess_accuracy"}


def test_every_tool_has_a_short_title_of_its_own(provider):
    titles = [it.displayName() for it in provider.algorithms()]
    assert [title for title in titles if len(title) > LONGEST_TITLE] == []
    # Messages leave out a last part in brackets, so what remains must differ too.
    names = [title.rpartition(" (")[0] if title.endswith(")") else title for title in titles]
    assert len({name.casefold() for name in names}) == len(titles)


@pytest.mark.parametrize(
    ("words", "key"),
    [
        ("confusion matrix", "assess_accuracy"),
        ("majority filter", "smooth_map"),
        ("unsupervised", "cluster"),
        ("regression", "regress_auto"),
        ("change detection", "compare_maps"),
        ("maximum likelihood", "train_classical"),
    ],
)
def test_the_words_of_the_field_are_in_titles(provider, words, key):
    assert words in provider.algorithm(key).displayName().lower()


@pytest.mark.parametrize(
    ("words", "key"),
    [
        ("supervised classification", "train_auto"),
        ("unsupervised classification", "cluster"),
        ("kriging", "regress_auto"),
        ("zonal statistics", "extract_samples"),
        ("landsat", "open_scene"),
        ("svm", "train_svm"),
    ],
)
def test_the_search_finds_a_tool_by_other_words(provider, words, key):
    tool = provider.algorithm(key)
    assert tool.displayName() in toolbox(words)[tool.group()]
