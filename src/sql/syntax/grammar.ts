import { EmbeddedActionsParser, tokenLabel, type IParserErrorMessageProvider, type IToken } from 'chevrotain';
import { fail, failUnknown } from '../sql-error.js';
import type { Name, TypeName } from './ast.js';
import { count, MAX_LIST_ITEMS, MAX_NESTING } from './limits.js';
import { IDENTIFIER, NUMBER, STRING, tokenOf, VOCABULARY, type Word } from './tokens.js';

/** Each says only what was expected; `parseScript` adds what was found. */
const EXPECTATIONS: IParserErrorMessageProvider = {
  buildMismatchTokenMessage: ({ expected }) => tokenLabel(expected),
  buildNotAllInputParsedMessage: () => '";"',
  buildNoViableAltMessage: ({ customUserDescription }) => customUserDescription ?? 'something else',
  buildEarlyExitMessage: ({ expectedIterationPaths }) => tokenLabel(expectedIterationPaths[0][0]),
};

function nameOf({ image, startOffset }: IToken): Name {
  const [quote] = image;
  const isQuoted = quote === '`' || quote === "'";
  return { at: startOffset, text: isQuoted ? image.slice(1, -1).replaceAll(quote + quote, quote) : image };
}

/**
 * Names, types and the shorthands that the other rules share. Chevrotain first runs each rule on dummy
 * values to learn the grammar, so whatever looks inside a subrule's result goes in `ACTION`. A `site`
 * tells apart the choices, options or repetitions of one rule.
 */
export class Grammar extends EmbeddedActionsParser {
  private nesting = 0;

  constructor() {
    // Validation would want each use of a token numbered too, which only error recovery needs.
    super(VOCABULARY, { maxLookahead: 2, skipValidations: true, errorMessageProvider: EXPECTATIONS });
  }

  /** Consumes the words, and returns the offset of the first. */
  protected words(...words: Word[]): number {
    return words.map((word) => this.CONSUME(tokenOf(word)))[0].startOffset;
  }

  protected has(site: number, ...words: Word[]): boolean {
    return this.option(site, () => this.words(...words)) !== undefined;
  }

  protected after<T>(site: number, words: readonly Word[], rule: () => T): T | undefined {
    return this.option(site, () => {
      this.words(...words);
      return rule();
    });
  }

  protected choice<T>(site: number, expected: string, ...rules: (() => T)[]): T {
    return this.or(site, { DEF: rules.map((ALT) => ({ ALT })), ERR_MSG: expected }) as T;
  }

  /** A choice of two rules that start alike, so that only `isFirst` tells them apart. */
  protected choiceIf<T>(
    site: number,
    isFirst: () => boolean,
    expected: string,
    first: () => T,
    second: () => T,
  ): T {
    return this.or(site, { ERR_MSG: expected, DEF: [{ GATE: isFirst, ALT: first }, { ALT: second }] }) as T;
  }

  protected oneOf<W extends Word>(site: number, ...words: W[]): W {
    const rules = words.map((word) => (): W => {
      this.words(word);
      return word;
    });
    return this.choice(site, words.join(' or '), ...rules);
  }

  protected list<T>(site: number, rule: () => T): T[] {
    const items = [rule()];
    this.many(site, () => {
      const at = this.words(',');
      if (items.push(rule()) > MAX_LIST_ITEMS)
        fail(
          { at },
          `A list has at most ${count(MAX_LIST_ITEMS)} items. Put the values in a table, and join that.`,
        );
    });
    return items;
  }

  protected between<T>(open: Word, close: Word, rule: () => T): T {
    this.words(open);
    const result = rule();
    this.words(close);
    return result;
  }

  protected bracketedList<T>(site: number, rule: () => T): T[] {
    return this.between('(', ')', () => this.list(site, rule));
  }

  /** A rule, as a function that other rules call. */
  protected define<T>(name: string, body: () => T): () => T {
    const rule = this.RULE(name, body);
    return () => this.SUBRULE(rule);
  }

  /** Every cycle of rules goes through this, so that no script can exhaust the stack. */
  protected nested<T>(rule: () => T): T {
    if (this.nesting >= MAX_NESTING)
      fail({ at: this.here() }, `This nests more than ${MAX_NESTING} deep. Move the inner part into a view.`);
    this.nesting++;
    try {
      return rule();
    } finally {
      this.nesting--;
    }
  }

  protected here(): number {
    // The end of the script has no offset.
    return this.ACTION(() => (Number.isNaN(this.LA(1).startOffset) ? this.LA(0) : this.LA(1)).startOffset);
  }

  protected isAhead(distance: number, ...words: Word[]): boolean {
    return words.some((word) => this.LA(distance).tokenType === tokenOf(word));
  }

  /** For a word that is no keyword, so that it stays free as a name everywhere. */
  protected isNameAhead(word: string): boolean {
    return this.LA(1).image.toUpperCase() === word;
  }

  /** The word, which must be one of `known`, in capitals. */
  protected among<W extends string>(word: Name, known: readonly W[]): W {
    return this.ACTION(
      () =>
        known.find((one) => one === word.text.toUpperCase()) ??
        failUnknown(word, `Did not expect "${word.text}" here.`, word.text, known),
    );
  }

  protected identifier(): Name {
    return nameOf(this.CONSUME(IDENTIFIER));
  }

  protected string(): Name {
    return nameOf(this.CONSUME(STRING));
  }

  protected readonly nameList = this.define('NameList', () => this.bracketedList(0, () => this.identifier()));

  protected readonly typeName: () => TypeName = this.define('TypeName', () => {
    let type = this.nested(this.simpleType);
    let arrays = 0;
    this.many(0, () => {
      const at = this.words('ARRAY');
      if (++arrays > MAX_NESTING) fail({ at }, `This type nests more than ${MAX_NESTING} deep.`);
      type = { at, name: 'ARRAY', sizes: [], members: [{ type }], isNotNull: this.nullability() };
    });
    return type;
  });

  private readonly simpleType = this.define('SimpleType', (): TypeName => {
    const at = this.here();
    const shape = this.choice<Partial<TypeName> & { name: string }>(
      0,
      'a type',
      () => {
        this.words('ROW');
        const fields = (site: number) => () => this.list(site, this.rowField);
        const members = this.choice(
          1,
          '"<"',
          () => this.between('<', '>', fields(0)),
          () => this.between('(', ')', fields(1)),
        );
        return { name: 'ROW', members };
      },
      () => {
        const name = this.identifier().text.toUpperCase();
        this.has(0, 'PRECISION');
        const sizes = this.option(1, () => this.bracketedList(2, () => Number(this.CONSUME(NUMBER).image)));
        const members = this.option(2, () =>
          this.between('<', '>', () => this.list(3, () => ({ type: this.typeName() }))),
        );
        // After RETURNING, the same words may begin a JSON function's clause.
        const isZoneAhead = (): boolean => this.isAhead(2, 'LOCAL', 'TIME');
        const isLocal =
          this.option(3, { GATE: isZoneAhead, DEF: () => this.words('WITH', 'LOCAL', 'TIME', 'ZONE') }) !==
          undefined;
        this.option(4, { GATE: isZoneAhead, DEF: () => this.words('WITHOUT', 'TIME', 'ZONE') });
        return { name: isLocal ? `${name}_LTZ` : name, sizes: sizes ?? [], members: members ?? [] };
      },
    );
    return { at, sizes: [], members: [], ...shape, isNotNull: this.nullability() };
  });

  private readonly rowField = this.define('RowField', () => {
    const field = { name: this.identifier(), type: this.typeName() };
    this.option(0, () => this.string());
    return field;
  });

  private readonly nullability = this.define('Nullability', () => {
    const isNotNull = this.has(0, 'NOT', 'NULL');
    this.option(1, { GATE: () => !this.isAhead(2, 'ON'), DEF: () => this.words('NULL') });
    return isNotNull;
  });
}
