from pathlib import Path
FOLDER = Path(__file__).with_name("portraits")
ATTRIBUTES = FOLDER / "attributes.safetensors"
COUNT=340
def path_of(number: int) -> Path:
    return FOLDER / f"{number:03}.webp"
