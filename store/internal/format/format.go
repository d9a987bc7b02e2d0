// Package format holds what the SQL stores share about their tables: the
// prefix of the table names, and the migrations between format versions.
package format

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// A prefix becomes part of SQL text, and must be the same identifier in every database.
var validPrefix = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,39}$`)

// ResolvePrefix returns the configured table prefix, or the default if it is empty.
func ResolvePrefix(configured string) (string, error) {
	prefix := cmp.Or(configured, "nil_")
	if !validPrefix.MatchString(prefix) {
		return "", fmt.Errorf("Config.Prefix %q is not a plain name; use up to 40 of a-z, 0-9 and _, with no digit first", prefix)
	}
	return prefix, nil
}

// VersionOnly is a migration that changes no table. The new version number keeps
// an older program from opening records that it would misinterpret.
const VersionOnly = ``

// BuildScript returns the SQL that a database at the given version lacks, which is empty
// if it is current. Migration i leads from version i to version i+1; an empty database is at 0.
// In the script, "nil_" stands for the prefix and "{schema}." for the schema, if any.
func BuildScript(migrations []string, version int) (string, error) {
	switch {
	case version < 0:
		return "", fmt.Errorf("the database has format version %d, which no release wrote; restore it from a backup", version)
	case version > len(migrations):
		return "", fmt.Errorf("the database has format version %d, and this program supports up to %d; upgrade nilscript", version, len(migrations))
	case version == len(migrations):
		return "", nil
	}
	setVersion := fmt.Sprintf("\nUPDATE {schema}.nil_format SET version = %d WHERE version = %d;\n", len(migrations), version)
	return strings.TrimPrefix(strings.Join(migrations[version:], "")+setVersion, "\n"), nil
}

// RenderScript is [BuildScript] with the configured prefix, and no schema.
func RenderScript(migrations []string, version int, configuredPrefix string) (string, error) {
	prefix, err := ResolvePrefix(configuredPrefix)
	if err != nil {
		return "", err
	}
	script, err := BuildScript(migrations, version)
	return strings.NewReplacer("{schema}.", "", "nil_", prefix).Replace(script), err
}

// NeedsMigration reports whether a database is not at the current version. If it is older
// and skipMigration is set, the error says how to migrate it.
func NeedsMigration(migrations []string, version int, skipMigration bool, dialect string) (bool, error) {
	if skipMigration && version >= 0 && version < len(migrations) {
		return false, fmt.Errorf("the database has format version %d, and Config.SkipMigration is set; "+
			"apply the output of `nilscript migrate print --dialect %s --from %[1]d`", version, dialect)
	}
	return version != len(migrations), nil
}
