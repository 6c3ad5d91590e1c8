from django.urls import path

from labelling.crowd import api
from labelling.crowd.views import labels, studies, worker
from records.gallery.urls import GALLERY

app_name = "crowd"

STUDY = "studies/<int:study_id>/"
WORK = "crowd/work/<slug:key>/"

urlpatterns = [
    path("studies/", studies.study_list, name="studies"),
    path(GALLERY + "studies/new/", studies.new_study, name="new_study"),
    path(STUDY, studies.study_detail, name="study"),
    path(STUDY + "edit/", studies.edit_study, name="edit_study"),
    path(STUDY + "state/", studies.move_study, name="move_study"),
    path(STUDY + "preview/", studies.preview, name="preview"),
    path(STUDY + "payouts/", studies.make_payout, name="make_payout"),
    path(STUDY + "payouts/<int:payout_id>.csv", studies.payment_file, name="payment_file"),
    path(STUDY + "payouts/<int:payout_id>/left-out/", studies.leave_out, name="leave_out"),
    path(GALLERY + "labels/imports/<int:import_id>/undo/", labels.undo_import, name="undo_import"),
    path(GALLERY + "labels/", labels.label_dashboard, name="labels"),
    path(GALLERY + "labels/import/", labels.import_labels, name="import"),
    path(GALLERY + "labels/export.csv", labels.export_labels, name="export"),
    path(GALLERY + "workers/<int:worker_id>/standing/", labels.set_standing, name="standing"),
    path("crowd/join/<slug:key>/", worker.join, name="join"),
    path(WORK, worker.work_page, name="work"),
    path(WORK + "answers/", worker.answers, name="answers"),
    path(WORK + "<int:pair_id>/<slug:side>.jpg", worker.face, name="face"),
    path(WORK + "withdraw/", worker.withdraw, name="withdraw"),
]
api_urlpatterns = [
    path(GALLERY + "studies/", api.StudyList.as_view(), name="studies"),
    path(STUDY, api.StudyDetail.as_view(), name="study"),
    path(STUDY + "state/", api.StudyState.as_view(), name="study_state"),
    path(STUDY + "progress/", api.StudyProgress.as_view(), name="study_progress"),
    path(STUDY + "payouts/", api.PayoutList.as_view(), name="payouts"),
    path(STUDY + "payouts/<int:payout_id>/", api.PaymentFile.as_view(), name="payment_file"),
    path(STUDY + "payouts/<int:payout_id>/left-out/", api.LeftOutPayment.as_view(), name="left_out_payment"),
    path(GALLERY + "labels/imports/", api.ImportList.as_view(), name="label_imports"),
    path(GALLERY + "labels/imports/<int:import_id>/undo/", api.ImportUndo.as_view(), name="undo_import"),
    path(GALLERY + "workers/", api.WorkerList.as_view(), name="workers"),
    path(GALLERY + "workers/<int:worker_id>/standing/", api.WorkerStanding.as_view(), name="worker_standing"),
    path(GALLERY + "scales/", api.ScaleList.as_view(), name="scales"),
    path(GALLERY + "labels/import/", api.ComparisonImport.as_view(), name="import_labels"),
    path(GALLERY + "labels/export/", api.LabelExport.as_view(), name="export_labels"),
]
