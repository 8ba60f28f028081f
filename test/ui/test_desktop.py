"""The whole path in the real desktop, which has what the other tests' stand-in lacks."""

import pytest

from on_screen import needs_desktop, on_screen


@pytest.mark.slow
@needs_desktop
def test_from_an_image_to_a_classified_scene_and_back_from_the_project(tmp_path):
    seen = on_screen("whole_path.py", "walk", tmp_path)
    assert seen["canvas"] == seen["legend"] == seen["reopened"]
    assert seen["printed"]
    assert seen["scene right"] == 1
    assert seen["in history"] == ["classify", "node_layers", "animate_training", "train_mlp"]
    assert seen["hidden bands"] == 5
    assert seen["widest tab"] <= 380
    assert seen["least height"] <= 560  # what a screen of 768 leaves under menus and toolbars
    assert seen["height with the toolbox"] == 768
    assert seen["help"] == ["Data", "Draw", "Train", "Inside", "Result"]
    assert seen["scroll bar in another"] == []
    assert seen["classes in view"] >= 13
    assert seen["sample accuracy"] > 0.8
    assert seen["left behind"] == []


@pytest.mark.slow
@needs_desktop
def test_recover_brings_back_the_areas_after_qgis_was_killed(tmp_path):
    profile = tmp_path / "profile"
    with pytest.raises(AssertionError, match="QGIS ended with -9"):
        on_screen("mishaps.py", "draw_and_be_killed", tmp_path, profile_folder=profile)
    seen = on_screen("mishaps.py", "recover", tmp_path, profile_folder=profile)
    assert seen == {"saved": 4, "recovered": 5, "collected alive": []}


@pytest.mark.slow
@needs_desktop
def test_reloading_the_plugin_keeps_every_tool_and_the_unsaved_work(provider, tmp_path):
    seen = on_screen("mishaps.py", "reload", tmp_path)
    assert seen["after"]["tools"] == sorted(tool.id() for tool in provider.algorithms())
    assert seen["after"] == seen["before"]
    assert (seen["stale modules"], seen["offers"]) == ([], 0)
    assert seen["areas"] == 5
    assert seen["accuracy"] > 0.8
