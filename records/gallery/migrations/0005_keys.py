from django.db import migrations, models


def key_by_name(apps, schema_editor):
    subjects = apps.get_model("gallery", "Subject").objects.using(schema_editor.connection.alias)
    subjects.update(key=models.F("name"))


class Migration(migrations.Migration):
    # PostgreSQL cannot alter a table in the transaction that updated its rows.
    atomic = False

    dependencies = [("gallery", "0004_records")]

    operations = [
        migrations.RunPython(key_by_name, migrations.RunPython.noop, atomic=True),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(fields=("gallery", "key"), name="one_subject_per_key"),
        ),
    ]
