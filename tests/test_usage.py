import re

from django.conf import settings
from django.core.management import get_commands

from semface_core import VERSION
from tests.installation import Installation


def test_the_bare_command_explains_each_of_ours_and_makes_no_database(tmp_path):
    site = Installation(tmp_path)
    own = [name for name, app in get_commands().items() if app in ("semface_site", *settings.OWN_APPS)]
    assert sorted(re.findall(r"^  (\w+) +[A-Z]", site.run(), re.MULTILINE)) == sorted(own)
    assert site.run("--version") == f"{VERSION}\n"
    assert not (site.home / "semface.sqlite3").exists()
