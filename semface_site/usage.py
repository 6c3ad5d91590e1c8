"""What `semface` prints when it is given no command."""

from textwrap import fill

from django.core.management import get_commands, load_command_class

GROUPS = {
    "Start": "demo serve pull_models",
    "Build a gallery": "enrol import_comparisons retrain",
    "Search": "rank replay_interviews analyse_video replay_bundle",
    "Study": "signatures export_labels evaluate train_saan",
    "Protect data": "erase delete_gallery purge erasures verify_audit",
    "Administer": "create_user create_token reset_access backup backup_key restore check_integrity "
    "web worker",
}
INDENT = 22


def usage() -> str:
    lines = ["Usage: semface COMMAND [OPTIONS]"]
    for title, names in GROUPS.items():
        lines += ["", title, *map(_summary, names.split())]
    lines += ["", "`semface COMMAND --help` explains one. `semface help --commands` lists Django's too."]
    return "\n".join(lines)


def _summary(name: str) -> str:
    first_sentence = load_command_class(get_commands()[name], name).help.split(". ")[0].rstrip(".")
    return fill(first_sentence, 80, initial_indent=f"  {name}".ljust(INDENT), subsequent_indent=" " * INDENT)
