"""Who the shipped faces are to be: adults spread over sex, age, build, skin tone and hair."""

from dataclasses import dataclass

import numpy as np

MEN_IN_FIVE = 3
YOUNGEST, OLDEST = 19, 76
# Steps of a low-discrepancy sequence, so that any run of faces covers age, build and skin tone evenly.
_STEPS = np.array([0.8191725, 0.6710436, 0.5497005])


@dataclass(frozen=True)
class Part:
    is_man: bool
    age: float
    """In years."""
    build: float
    skin_tone: float
    """Like `build`, in standard deviations between the sitters."""
    hairstyle: str
    """A style of hairstyles.csv, or `bald`, or `balding`, which keeps the sides of a short one."""
    hem: float
    """How far down the portrait loose hair hangs, in pixels. 0 for none."""
    hair_shade: str
    beard_style: str
    spectacles: float

    @property
    def decades_past_forty(self) -> float:
        return max(self.age - 40, 0) / 10


def part(number: int, rng: np.random.Generator) -> Part:
    is_man = number % 5 < MEN_IN_FIVE
    years, weight, tone = (0.5 + number * _STEPS) % 1
    age = YOUNGEST + (OLDEST - YOUNGEST) * years
    skin_tone = float(np.interp(tone, (0, 0.5, 0.75, 1), (-1.1, -0.45, 0.6, 2.1)))
    is_dark, is_old = skin_tone > 1.1, age > 50

    def one_of(**odds: float) -> str:
        return str(rng.choice(list(odds), p=np.array(list(odds.values())) / sum(odds.values())))

    if is_man:
        straight, thinning = 1 - is_dark, np.interp(age, (25, 65), (0, 4))
        hairstyle = one_of(
            bald=0.6,
            balding=thinning * (1 - 0.6 * is_dark),
            cropped=1 + 2 * is_dark,
            short=5 * straight,
            tousled=3 * straight,
            medium=1.2 * straight,
            coiled=4 * is_dark,
        )
    else:
        short = (0.4 + 3 * is_old) * (1 - is_dark)
        hairstyle = one_of(tied=2, parted=6, tousled=short, coiled=0.6 * is_dark)
    fair, grey = float(skin_tone < -0.3), np.interp(age, (40, 55, 70), (0, 5, 25)) * (1 if is_man else 0.35)
    return Part(
        is_man=is_man,
        age=age,
        build=float(np.interp(weight, (0, 0.55, 1), (-1.3, 0.2, 2.8))),
        skin_tone=skin_tone,
        hairstyle=hairstyle,
        hem=rng.uniform(350, 450 if is_old else 620) * (hairstyle == "parted"),
        hair_shade=one_of(
            black=1 + 5 * (1 - fair),
            brown=4 * (1 - is_dark),
            blond=(2 - 1.7 * is_old if is_man else 4.5) * fair,
            red=1.2 * fair,
            grey=grey,
            white=grey * np.interp(age, (55, 75), (0, 1)),
        ),
        beard_style=one_of(none=10, stubble=2, moustache=2.4, goatee=1.4, beard=2) if is_man else "none",
        spectacles=rng.uniform(0.6, 2.1) * (rng.random() < np.interp(age, (30, 70), (0.1, 0.4))),
    )
