from django.urls import path

from oversight.protection import api, views

app_name = "protection"

PERSON = "protection/people/<slug:kind>/<int:person_id>/"
RECEIPT = "protection/receipts/<int:receipt_id>/"
FOOTAGE = "protection/footage/<int:footage_id>/erasure/"

urlpatterns = [
    path("protection/", views.home, name="home"),
    path(PERSON, views.person_detail, name="person"),
    path(PERSON + "export/", views.export_person, name="export"),
    path(PERSON + "erasure/", views.erase_person, name="erase"),
    path(FOOTAGE, views.erase_footage, name="erase_footage"),
    path(RECEIPT, views.receipt_detail, name="receipt"),
]
api_urlpatterns = [
    path("protection/look-ups/", api.LookUp.as_view(), name="person_look_up"),
    path(PERSON, api.Holdings.as_view(), name="person_holdings"),
    path(PERSON + "export/", api.Export.as_view(), name="person_export"),
    path(PERSON + "erasure/", api.Erase.as_view(), name="person_erasure"),
    path("protection/footage/", api.DueFootage.as_view(), name="due_footage"),
    path(FOOTAGE, api.EraseFootage.as_view(), name="footage_erasure"),
    path("protection/receipts/", api.ReceiptList.as_view(), name="receipts"),
    path(RECEIPT, api.ReceiptDetail.as_view(), name="receipt"),
]
