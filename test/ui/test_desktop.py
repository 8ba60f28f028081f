"""The whole path in the real desktop, which has what the other tests' stand-in lacks."""

from on_screen import needs_desktop, on_screen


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
    assert seen["sample accuracy"] > 0.8
    assert seen["left behind"] == []
