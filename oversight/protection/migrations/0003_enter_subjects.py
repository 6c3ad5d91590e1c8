from django.db import migrations


def enter_subjects(apps, schema_editor):
    """A restricted subject's other names wait on their receipt too."""
    alias = schema_editor.connection.alias
    entries = apps.get_model("protection", "Entry").objects.using(alias)
    subjects = apps.get_model("gallery", "Subject").objects.using(alias)
    for receipt in apps.get_model("protection", "Erasure").objects.using(alias).filter(kind="subject"):
        aliases = subjects.filter(merged_into=receipt.target_id).values_list("pk", flat=True)
        for subject_id in (receipt.target_id, *aliases):
            entries.create(receipt=receipt, subject_id=subject_id)


class Migration(migrations.Migration):
    dependencies = [("protection", "0002_entries"), ("gallery", "0001_initial")]

    operations = [migrations.RunPython(enter_subjects, migrations.RunPython.noop)]
