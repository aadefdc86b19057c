"""What headers and cells mean, as data. Every name is compared in its `plain` form."""

import unicodedata
from dataclasses import dataclass
from itertools import product


def plain(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def words(listing: str) -> tuple[str, ...]:
    return tuple(map(plain, listing.split(",")))


@dataclass(frozen=True)
class Vendor:
    name: str
    marks: str  # any one of these headers gives the vendor away
    columns: dict[str, str]  # by role, the best first; a role left out goes by everyday names
    guest: str | None = None


VENDORS = (
    Vendor(
        "Shopify",
        "Lineitem name, Lineitem sku",
        {
            "customer": "Email, Customer ID",
            "product": "Lineitem sku, Lineitem name",
            "name": "Lineitem name",
            "quantity": "Lineitem quantity",
            "date": "Created at, Paid at",
            "order": "Name, Id",
            "status": "Financial Status",
            "cancelled": "Cancelled at",
        },
    ),
    Vendor(
        "Square",
        "Price Point Name, Modifiers Applied, Itemization Type, Customer Reference ID",
        {
            "customer": "Customer ID",
            "product": "SKU, Item",
            "name": "Item",
            "quantity": "Qty",
            "date": "Date",
            "order": "",
        },
    ),
    Vendor(
        "Magento",
        "increment_id, parent_item_id, qty_ordered, customer_is_guest",
        {
            "customer": "customer_email, Email, customer_id",
            "product": "sku, item_sku, product_sku, product_id",
            "name": "name, item_name, product_name",
            "quantity": "qty_ordered, qty, quantity",
            "refunded": "qty_refunded",
            "withdrawn": "qty_canceled",
            "date": "created_at, order_date, Purchase Date",
            "order": "order_id, entity_id, increment_id",
            "parent": "parent_item_id",
            "kind": "product_type",
        },
        guest="0",
    ),
    Vendor(
        "WooCommerce",
        "billing_email, Email (Billing), customer_user, Customer User ID, line_item_1, line_items",
        {
            "customer": "customer_id, customer_user, Customer User ID, user_id",
            "email": "billing_email, Email (Billing), customer_email, Email",
            "product": "SKU, item_sku, product_sku, line_item_sku, product_id, item_product_id",
            "quantity": "Quantity (- Refund), Quantity, item_quantity, qty",
            "order": "order_id, order_number",
        },
        guest="0",
    ),
    Vendor(
        "Amazon",
        "amazon-order-id, quantity-purchased",
        {
            "customer": "buyer-email",
            "product": "sku, asin",
            "quantity": "quantity-purchased, quantity-shipped, quantity",
            "order": "amazon-order-id, order-id",
        },
    ),
)


def _phrases(nouns: tuple[str, ...], tags: tuple[str, ...]) -> dict[str, str]:
    """Each way to join a noun and a tag, such as customer id or code du client, with its noun."""
    links = words(", s, n, de, du, del, d, de l, de la, του")
    return {
        phrase: noun
        for noun, tag, link in product(nouns, tags, links)
        for phrase in (noun + link + tag, tag + link + noun)
    }


_ID = words("id, no, nr, n, num, number, code, key, ref, reference, uuid, nummer, numéro, código")
_ID += words("identifiant, κωδικός, αριθμός, nº")
_NAME = words("name, title, description, desc, bezeichnung, nom, libellé, nombre, descripción")
_NAME += words("όνομα, ονομασία, περιγραφή")
_MAIL = words("email, mail, email address, email adresse, adresse email, courriel, correo")
_MAIL += words("correo electrónico")
_WHEN = words("date, datetime, time, timestamp, datum, fecha, ημερομηνία")

CUSTOMER_NOUNS = words(
    "customer, cust, client, user, member, buyer, shopper, household, visitor, Kunde, Käufer,"
    "acheteur, utilisateur, cliente, comprador, usuario, πελάτης, πελάτη"
)
PRODUCT_NOUNS = words(
    "product, prod, item, article, line item, Produkt, Artikel, produit, producto, artículo,"
    "προϊόν, προϊόντος, είδος, είδους"
)
_ORDER_NOUNS = words(
    "order, invoice, transaction, receipt, purchase, sale, Bestellung, Bestell, Rechnung, Auftrag,"
    "Kauf, commande, facture, achat, pedido, factura, compra, παραγγελία, παραγγελίας, αγοράς"
)

CUSTOMER_IDS = _phrases(CUSTOMER_NOUNS, _ID)
CUSTOMER_NAMES = _phrases(CUSTOMER_NOUNS, _NAME)
EMAILS = {*_MAIL, *_phrases((*CUSTOMER_NOUNS, "contact"), _MAIL)}
SKUS = {*words("sku, sku id, stock code"), *_phrases((*PRODUCT_NOUNS, "variant"), ("sku",))}
PRODUCT_IDS = _phrases(PRODUCT_NOUNS, _ID)
BARCODES = set(words("ean, gtin, upc, barcode, asin, isbn"))
PRODUCT_NAMES = _phrases(PRODUCT_NOUNS, _NAME)
LOOSE_NAMES = set(words("description, title, Bezeichnung, désignation, libellé, descripción"))
LOOSE_NAMES |= set(words("περιγραφή"))
PRODUCT_LISTS = set(words("products, items, line items, basket, Produkte, produits, productos"))
PRODUCT_LISTS |= set(words("articles, artículos, προϊόντα, skus"))

# For each other role, sets of names from the surest.
EVERYDAY = {
    "date": (
        {*_phrases(_ORDER_NOUNS, _WHEN[:1] + _WHEN[4:]), *words("ordered at, purchased at")},
        {*words("date, datum, fecha, ημερομηνία, ημ/νία")},
        {*_phrases(_ORDER_NOUNS, _WHEN), *words("datetime, timestamp, created at, date created")},
    ),
    "quantity": (
        {*words("quantity, qty, Menge, Anzahl, quantité, qté, cantidad, ποσότητα")},
        {*_phrases((*PRODUCT_NOUNS, "order", "ordered", "sold"), words("quantity, qty"))},
        {*words("units, units sold, Stück, Stückzahl, unidades, τεμάχια")},
    ),
    "order": ({*_phrases(_ORDER_NOUNS, _ID)}, {*_ORDER_NOUNS}, {"id"}),
    "status": (
        {*_phrases(_ORDER_NOUNS, words("status, statut, estado, κατάσταση"))},
        {*words("status, statut, estado, κατάσταση, financial status, payment status")},
    ),
    "event": ({*words("event type, transaction type")},),
}

CANCELLED = set(
    words(
        "cancelled, canceled, refunded, returned, voided, void, failed, expired, trash, draft,"
        "checkout-draft, wc-cancelled, wc-refunded, wc-failed, wc-checkout-draft, storniert,"
        "erstattet, annulé, annulée, remboursé, remboursée, cancelado, cancelada, reembolsado,"
        "ακυρωμένη, ακυρώθηκε"
    )
)
REFUNDS = set(words("refund, return"))
# These are compared as written, in lower case.
MISSING: tuple[str, ...] = ("na", "n/a", "nan", "null", "none", "<na>", "\\n", "-", "(blank)")
MISSING += ("#n/a", "#nv", "#ref!", "#value!", "#name?", "#div/0!", "#num!", "#null!")
GUESTS = ("guest", "anonymous", "unknown", "walk-in", "walk in", "gast", "invité", "invitado")
TOTALS: tuple[str, ...] = ("total", "totals", "total:", "grand total", "subtotal", "sum", "summe")
TOTALS += ("gesamt", "gesamtsumme", "σύνολο", "συνολο")
