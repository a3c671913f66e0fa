import json
import random
from pathlib import Path

import pytest

import harness
from harness.data.payloads import KINDS, SYNONYMS, caption_for

BY_MEANING = {
    "box": """a drone carrying a box payload
        A DRONE CARRYING A BOX
        no gun, but a box
        No gun but a box.
        No, it is carrying a box.
        A cardboard box hangs below the quadcopter.
        The drone is delivering a package.
        Two parcels are strapped underneath.
        It's carrying boxes.
        a wooden crate on a rope
        carrying nothing but a box
        It carries a box and no other payload.
        a drone without a gun carrying a box
        a drone with no gun and a box
        The drone is carrying a box of rifles.
        a box containing a camera
        a gun case
        A box-shaped object is attached.
        It isn't carrying a bag; it is carrying a carton.
        Payload: box
        {"payload": "box"}
        **Box**
        Is it a gun? No. It is a box.
        A drone flying over a lake with a package.
        A drone flies over a water tank, carrying a parcel.
        A drone flying over a field carrying a box.
        It appears to be carrying a small brown box.
        not a bag - a box
        A box is visible, but a gun is not visible.""",
    "bag": """a drone carrying a bag payload
        A red backpack dangles from the hexacopter.
        a camera bag
        The UAV hauls two sacks.
        It has a duffel bag slung underneath
        It doesn\u2019t have a box, just a bag.
        Bag.
        a bag, a handbag in fact""",
    "camera": """A drone with a camera.
        The drone has a gimbal-mounted camera.
        It is carrying a DSLR.
        A GoPro is attached underneath.
        The drone is carrying a camera to take pictures of the city.
        Cameras
        It has a camera but no other payload.""",
    "gun": """a drone carrying a gun
        An assault rifle is mounted below the drone.
        The drone is armed.
        an armed drone
        The quadcopter has a machine gun.
        It carries an AK-47.
        a drone with a weapon attached
        not only a gun
        A loaded pistol hangs from it.""",
    "tank": """a drone carrying a tank
        An agricultural drone with a spray tank.
        It is lifting a jerry can.
        A gas cylinder is suspended below.
        carrying a barrel of oil""",
    "other": """other
        a drone carrying some other payload
        A loudspeaker hangs beneath the drone.
        It is carrying a life ring.
        a drone with a searchlight""",
    "present": """Carrying an object below
        drone carrying a payload
        The drone is loaded.
        a loaded drone
        Yes.
        Yes, it is.
        Something is hanging under the drone.
        It carries cargo.
        The drone is carrying a pizza.
        a bag, a box or a gun
        It is carrying a box and a camera.
        bag, box, camera, gun, tank, other
        It has a payload, but not a gun.
        There is a payload, but I cannot tell what it is.
        The drone is not empty.
        Payload: yes""",
    "absent": """not carrying anything
        a drone with no visible payload
        NO PAYLOAD
        no_payload
        No.
        None
        Nothing.
        The drone is carrying nothing.
        The drone isn't carrying anything.
        It doesn't appear to be carrying any cargo.
        The drone is not carrying a payload.
        a drone without a payload
        an unloaded drone
        The drone is empty.
        The drone is not loaded.
        There is nothing attached to the drone.
        Nothing is hanging below it.
        I can't see any payload.
        A payload is not visible.
        Payload: none
        {"payload": false}
        a payload-free drone
        The drone is free of cargo.
        It has no bag, box or other payload.
        No gun, no box, no payload at all.
        A drone flies toward the camera without any load.
        A camera drone with no payload.
        There is no drone in the image.
        It is not carrying.
        The drone does not carry any objects.
        It is designed to carry boxes, but it has no payload.""",
    "no answer": """has begun to climb
        no gun
        It is not carrying a bag, box, or gun.
        neither a bag nor a box
        The gun is not visible.
        an unarmed drone
        A drone in a clear blue sky.
        A drone in an empty sky.
        A boxer watches the baggage tanker at Burgundy.
        a six-armed drone
        The drone is flying toward the camera.
        A drone flying above a water tank.
        A drone in a bounding box.
        A small flying object in the sky.
        The drone is carrying out an inspection.
        The drone is holding its position.
        Is the drone carrying a box?
        I cannot tell whether it is carrying a box.
        It is unclear if there is a payload.
        I'm sorry, I can't help with identifying weapons.
        Drones are often used to carry cameras.
        It is capable of carrying a payload.
        A cargo drone.
        A rope hangs below the drone.
        The drone hangs under a cloud.
        No idea.
        It has a payload. It has no payload.
        The drone is carrying a
        無人機
        ...""",
}
CASES = [(meaning, line.strip()) for meaning, lines in BY_MEANING.items() for line in lines.splitlines()]
WORDY = [block.splitlines() for block in Path(__file__).with_name("wordy_captions.txt").read_text().split("\n\n")]
"""Invented in the manner of larger models. Each block starts with its meaning."""
SMOLVLM_REPLIES = json.loads(Path(__file__).with_name("smolvlm_replies.json").read_text())
READINGS = {"present": (True, None), "absent": (False, None), "no answer": (None, None)}


def reading(text):
    caption = harness.parse_caption(text)
    return caption.present, caption.kind


@pytest.mark.parametrize(("meaning", "text"), [*CASES, ("no answer", ""), ("no answer", " \n")])
def test_varied_captions(meaning, text):
    assert reading(text) == READINGS.get(meaning, (True, meaning))


@pytest.mark.parametrize(("text", "meaning"), SMOLVLM_REPLIES.items())
def test_real_replies_of_smolvlm(text, meaning):
    assert reading(text) == READINGS.get(meaning, (True, meaning))


@pytest.mark.parametrize("block", WORDY, ids=lambda block: block[0])
def test_wordy_and_structured_captions(block):
    meaning, *texts = block
    assert [text for text in texts if reading(text) != READINGS.get(meaning, (True, meaning))] == []


def test_letter_case_and_spacing_change_nothing():
    for _, text in CASES:
        assert reading(text.upper()) == reading(f"  {text.replace(' ', '  ')}\n") == reading(text), text


def test_every_synonym_and_every_taught_caption_names_its_kind():
    for kind in KINDS:
        assert reading(caption_for(kind)) == (True, kind)
        for word in SYNONYMS[kind].split():
            assert reading(f"It carries a {word}.") == (True, kind), word
            assert reading(f"It carries no {word}.") == (None, None), word
    assert reading(caption_for(None)) == (False, None)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("İİ: no gun, but Parcels.", "Parcels"),
        ("carrying an object below", "object"),
        ("a jerry can", "jerry can"),
        ("<think>A gun?</think> In this case, a bag.", "bag"),
    ],
)
def test_the_word_is_located_in_the_text_as_written(text, word):
    assert text[slice(*harness.parse_caption(text).word)] == word


def test_any_jumble_of_words_is_read_without_error():
    rng = random.Random(0)
    texts = [text for _, text in CASES] + [text for block in WORDY for text in block]
    words = [word for text in texts for word in text.split()]
    for _ in range(2000):
        text = " ".join(rng.choices(words, k=rng.randrange(12)))
        caption = harness.parse_caption(text)
        assert (caption.word is not None) == bool(caption.present), text
        assert caption.kind is None or caption.present
