from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0002_exposure"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="by_custodian",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="review",
            name="features",
            field=models.JSONField(default=dict),
        ),
    ]
