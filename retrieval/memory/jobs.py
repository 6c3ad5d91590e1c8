from foundation.jobs.models import Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from retrieval.memory.models import MemoryStudy, Trial

NOISE_DEBOUNCE_SECONDS = 20


@job(Queue.QUICK)
def score_trial(progress: Progress, interview_id: int) -> None:
    # Imported late, like `noise` below, because every command loads this module and SciPy is slow to load.
    from retrieval.memory import scoring

    if trial := Trial.objects.usable().filter(interview=interview_id).first():
        scoring.score(trial)
        request_noise(trial)


@job(Queue.BULK)
def estimate_study_noise(progress: Progress, study_id: int) -> None:
    from retrieval.memory import noise

    if study := MemoryStudy.objects.filter(pk=study_id).first():
        MemoryStudy.objects.filter(pk=study_id).update(noise=noise.estimate(study))


def request_noise(trial: Trial) -> None:
    if study_id := trial.study_id:
        enqueue(
            estimate_study_noise, key=f"memory:{study_id}", delay=NOISE_DEBOUNCE_SECONDS, study_id=study_id
        )
