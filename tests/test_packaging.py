from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_lists_every_package():
    config = ConfigParser()
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    found = {
        ".".join(module.parent.relative_to(top.parent).parts)
        for top in (ROOT / "sagrs", ROOT / "plugins" / "sagrs_plugins")
        for module in top.rglob("*.py")
    }
    assert set(config["options"]["packages"].split()) == found
