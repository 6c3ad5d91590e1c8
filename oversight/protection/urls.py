from django.urls import path

from oversight.protection import api, views

app_name = "protection"

PERSON = "protection/people/<slug:kind>/<int:person_id>/"
RECEIPT = "protection/receipts/<int:receipt_id>/"

urlpatterns = [
    path("protection/", views.home, name="home"),
    path(PERSON, views.person_detail, name="person"),
    path(PERSON + "export/", views.export_person, name="export"),
    path(PERSON + "erasure/", views.erase_person, name="erase"),
    path(RECEIPT, views.receipt_detail, name="receipt"),
]
api_urlpatterns = [
    path("protection/look-ups/", api.LookUp.as_view(), name="person_look_up"),
    path(PERSON, api.Holdings.as_view(), name="person_holdings"),
    path(PERSON + "export/", api.Export.as_view(), name="person_export"),
    path(PERSON + "erasure/", api.Erase.as_view(), name="person_erasure"),
    path("protection/receipts/", api.ReceiptList.as_view(), name="receipts"),
    path(RECEIPT, api.ReceiptDetail.as_view(), name="receipt"),
]
