// Which controls pay or delete, going by their wording. This catches an honest site's buttons, not a disguised one.

const anyOf = (...patterns: string[]): RegExp =>
  new RegExp(`^(?:(?:yes|ok|confirm|and|permanently|review|agree|accept) )*(?:${patterns.join('|')})`, 'u');

const pays = anyOf(
  '(?:pay|buy|purchase|donate|checkout and pay|order now|subscribe and pay)(?: |$)',
  '(?:place|submit|confirm|complete|finish|make|send|authori[sz]e) (?:my |your |the |a |this )?(?:payment|purchase|transfer|donation|money|bid)(?: |$)',
  '(?:place|confirm|complete) (?:my |your |the |this )?order(?: |$)',
  '(?:transfer|withdraw) (?:money|funds|now|\\d)',
  '(?:jetzt |zahlungspflichtig )?(?:bezahlen|kaufen)|zahlungspflichtig|(?:payer|acheter|pagar|comprar|paga|acquista|betalen|оплатить|купить)(?: |$)',
  '(?:立即)?(?:支付|付款|购买)|購入する|支払う|결제하기',
);

const deletes = anyOf(
  '(?:delete|erase|destroy|wipe|purge|terminate)(?: |$)',
  'empty (?:the )?(?:trash|bin)',
  '(?:remove|close|deactivate) (?:my |your |this |the )?(?:account|repository|project|workspace|organi[sz]ation)(?: |$)',
  'i understand.* delete ',
  '(?:\\S+ )?löschen|(?:supprimer|eliminar|borrar|excluir|elimina|verwijderen|удалить)(?: |$)',
  '删除|削除|삭제',
);

/** Wording that starts like the above, and only shows something or clears a form. */
const harmless = anyOf(
  '(?:pay|purchase) (?:history|orders?|details|summary|settings|options|stubs?|slips?|periods?|rates?|grades?|dates?)$',
  '(?:delete|erase|supprimer|eliminar|borrar) (?:\\S+ )?(?:filters?|filtres?|filtros?|search|búsqueda)$',
  '(?:filter|suche|eingaben?|auswahl) löschen$',
);

/** Where it is not on a button, this is an entry in somebody's list: "Buy milk", "Pay rent". */
const errand = /^(?:pay|buy|purchase|donate) (?!now|it|for|with|by|and|securely|usd|eur|gbp|\d)\D*$/;

/** `element` is `role "name"`. Choosing an option or entering a field commits to nothing. */
export function stakeOf(element: string): 'pay' | 'delete' | undefined {
  const [, role = '', name = ''] = /^(\S*) "(.*)"/s.exec(element) ?? [];
  if (/^(?:textbox|searchbox|combobox|checkbox|radio|switch|option|tab|heading)$/.test(role)) return undefined;
  const words = name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}/gu, '')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();
  if (harmless.test(words) || (!/^(?:button|link|menuitem)/.test(role) && errand.test(words))) return undefined;
  if (pays.test(words)) return 'pay';
  return deletes.test(words) ? 'delete' : undefined;
}

/** An address such as `/posts/7/delete` or `?action=delete`, as opposed to a page about deleting. */
export const deletesByAddress = ({ pathname, search }: URL): boolean =>
  /\/\d+\/(?:delete|destroy)\/?$|\/(?:delete|destroy)\/\d+\/?$/i.test(pathname) ||
  /[?&](?:action|do|op|_method)=(?:delete|destroy)(?:&|$)/i.test(search) ||
  (/\/(?:delete|destroy)(?:\.\w+)?\/?$/i.test(pathname) && /[?&]\w*id=/i.test(search));
