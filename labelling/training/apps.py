from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "labelling.training"
