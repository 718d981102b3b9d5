package cli

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/store/vault"
)

const newKeyVariable = "DRYDOCK_NEW_ENCRYPTION_KEY"

func newRotateKeyCommand() *cobra.Command {
	o := ServeOptions{Log: slog.New(slog.DiscardHandler)}
	cmd := &cobra.Command{
		Use:   "rotate-key",
		Short: "Change the encryption key of a database",
		Long: `Change the encryption key of a database to DRYDOCK_NEW_ENCRYPTION_KEY.

The present key is DRYDOCK_ENCRYPTION_KEY, or else the file in the data directory, which is then
replaced. Every secret is encrypted again, with a new data key. Running replicas carry on, but need
the new key from their next start. It is safe to repeat.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flagsFromEnvironment(cmd.LocalFlags()); err != nil {
				return err
			}
			return o.rotateKey(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&o.DatabaseURL, "database-url", "",
		"the `URL` of Postgres (default: the private one, whose server must be stopped)")
	cmd.Flags().StringVar(&o.DataDir, "data-dir", "", "the data `directory` of serve (default ~/.local/share/drydock)")
	return cmd
}

func (o *ServeOptions) rotateKey(ctx context.Context, out io.Writer) (err error) {
	newKey, err := decodeKey(os.Getenv(newKeyVariable), newKeyVariable)
	if err != nil {
		return client.Invalid(err)
	}
	oldKey, keyFile, err := o.presentKey()
	if err != nil {
		return err
	}
	if keyFile == "" && bytes.Equal(oldKey, newKey) {
		return client.Exit(client.ExitInvalid, "%s is the same as %s", newKeyVariable, encryptionKeyVariable)
	}
	if o.DatabaseURL == "" {
		dir, pathErr := o.dataPath("postgres")
		if _, statErr := os.Stat(dir); pathErr != nil || statErr != nil {
			return errors.New("the data directory has no private Postgres; set --database-url or --data-dir")
		}
		private, startErr := o.startPostgres(ctx)
		if startErr != nil {
			return fmt.Errorf("stop drydock serve first, if it is running: %w", startErr)
		}
		defer func() { err = errors.Join(err, private.Stop()) }()
		o.DatabaseURL = private.URL()
	}
	changed, err := vault.RotateKey(ctx, o.DatabaseURL, oldKey, newKey)
	if err != nil {
		return err
	}
	if keyFile != "" {
		if err := replaceSecretFile(keyFile, base64.StdEncoding.EncodeToString(newKey)+"\n"); err != nil {
			return fmt.Errorf("the database has the new key, but %s does not; run this again: %w", keyFile, err)
		}
	}
	news := "The database has the new key."
	if !changed {
		news = "The database already had the new key."
	}
	_, err = fmt.Fprintln(out, news,
		"Give it to every replica before it next starts, and keep the old one for older backups.")
	return err
}

// presentKey never generates a key. file is empty if the key came from the variable.
func (o *ServeOptions) presentKey() (key []byte, file string, err error) {
	if given := os.Getenv(encryptionKeyVariable); strings.TrimSpace(given) != "" {
		key, err = decodeKey(given, encryptionKeyVariable)
		return key, "", err
	}
	if file, err = o.dataPath(encryptionKeyFile); err != nil {
		return nil, "", err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, "", fmt.Errorf("%s is not set, and its file cannot be used: %w", encryptionKeyVariable, err)
	}
	key, err = decodeKey(string(text), file)
	return key, file, err
}

func decodeKey(encoded, source string) ([]byte, error) {
	key, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("=",
		"", "-", "+", "_", "/").Replace(strings.TrimSpace(encoded)))
	if err != nil || len(key) != encryptionKeySize {
		return nil, fmt.Errorf("%s must be %d bytes in base64; for example the output of openssl rand -base64 %[2]d",
			source, encryptionKeySize)
	}
	return key, nil
}

func replaceSecretFile(path, text string) error {
	next := path + ".next"
	// One that an interrupted run left behind may contain another key.
	_ = os.Remove(next)
	if err := writeOnce(next, text); err != nil {
		return err
	}
	return os.Rename(next, path)
}
